// Which builds have to come before some projects' tests, and in what order.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "testwake/base/components.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::schedule {

// Its build is that of the workspace's root, which serves other members too.
bool is_built_by_root(const Project& project);

class BuildOrder {
 public:
  struct Step {
    // Without a project, the step only joins those before it.
    std::optional<size_t> project;
    // Indexes of earlier steps.
    std::vector<size_t> after;
  };

  // The projects must outlive it.
  BuildOrder(const std::vector<Project>& projects, const std::vector<size_t>& tested);

  const std::vector<Step>& steps() const { return steps_; }
  // The steps that a project's tests wait for.
  std::vector<size_t> awaited_by(size_t project) const;
  // Those, and every step that they wait for in turn.
  std::vector<size_t> all_before(size_t project) const;

 private:
  size_t add_step(std::optional<size_t> project, std::vector<size_t> after);
  void add_root_builds(const std::vector<size_t>& cycle);
  void add_cycle(std::vector<size_t> cycle);

  const std::vector<Project>& projects_;
  Adjacency needs_;
  std::vector<Step> steps_;
  // By the root's folder.
  std::map<RepoPath, size_t> root_builds_;
  // By project: the step after which it and all that it needs are built.
  std::vector<std::optional<size_t>> built_by_;
};

}  // namespace testwake::schedule
