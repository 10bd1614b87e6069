// Every way from the changed files to the projects that they select. A Reason is only one of them.
//
// It is the part of the input graph that the changes reach, so its size is linear where a list of
// all the paths would grow with files times projects.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "testwake/model/reason.hpp"

namespace testwake {

struct Spread {
  struct Arc {
    size_t to = 0;
    // Nothing within one project.
    std::optional<Step> step;
  };

  struct Node {
    // How a file comes to start here.
    std::optional<Step::Kind> entry;
    std::vector<Arc> arcs;
    // The projects that a change selects by coming this far.
    std::vector<size_t> selects;
    // It is of the base's graph.
    bool is_earlier = false;
  };

  std::vector<Node> nodes;
  // By changed file.
  std::map<RepoPath, std::vector<size_t>, std::less<>> starts;

  void add_reader(const RepoPath& file, size_t project) {
    starts[file].push_back(nodes.size());
    nodes.push_back({.entry = Step::Kind::Reads, .selects = {project}});
  }
};

}  // namespace testwake
