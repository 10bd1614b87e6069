// What turbo.json says about tasks.
#pragma once

#include "../members.hpp"
#include "testwake/model/task_source.hpp"

namespace testwake::tools::node {

class Turbo {
 public:
  // Both must outlive it.
  Turbo(const FileTree& tree, const Members& members) : tree_(tree), members_(members) {}

  // All but the command. Nothing if no turbo.json defines the task for this folder. Throws Error.
  std::optional<OwnTask> find(const RepoPath& folder, const std::string& name) const;
  // It would stop at a task that it does not know, or at members that depend on each other.
  bool may_refuse(const RepoPath& root, const Strings& names) const;

 private:
  const Manifest& settings_in(const RepoPath& folder) const;
  std::optional<RepoPath> folder_named(const RepoPath& root, std::string_view package) const;
  void extend(std::optional<OwnTask>& task, const RepoPath& root, const RepoPath& folder,
              const std::string& name, std::vector<RepoPath>& seen) const;
  void overlay(OwnTask& task, const Node& definition, const RepoPath& root,
               const RepoPath& file) const;

  const FileTree& tree_;
  const Members& members_;
  mutable std::map<RepoPath, Manifest> settings_;
};

}  // namespace testwake::tools::node
