// go.mod and go.work, which share one syntax.
#pragma once

#include <string>
#include <vector>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools::go {

struct Requirement {
  std::string module;
  Origin origin;
};

// A `replace` that leads to a folder of the repository.
struct Replacement {
  std::string module;
  RepoPath folder;
  Origin origin;
};

struct ModFile {
  RepoPath folder;
  std::string module;
  // Before Go 1.17, go.mod leaves out most indirect requirements.
  bool lists_indirect = true;
  std::vector<Requirement> requirements;
  std::vector<Replacement> replacements;
  std::vector<RepoPath> uses;
  // The first fault found, as "FILE:LINE: cause".
  std::string problem;
};

ModFile read_mod_file(const FileTree& tree, const RepoPath& folder, std::string_view name);

}  // namespace testwake::tools::go
