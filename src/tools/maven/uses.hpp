#pragma once

#include <vector>

#include "pom.hpp"

namespace testwake::tools::maven {

struct Use {
  size_t pom = 0;
  Origin origin;
  bool test_only = false;
  bool uses_tests = false;
  // Named only in a plugin's configuration, where `--also-make` does not look.
  bool is_hidden = false;
};

struct Uses {
  std::vector<Use> modules;
  std::vector<std::pair<RepoPath, Origin>> paths;
};

// What a POM and its parents name, in any profile: dependencies, BOMs, plugins and paths.
Uses uses_of(const FileTree& tree, const Poms& poms, size_t at);

}  // namespace testwake::tools::maven
