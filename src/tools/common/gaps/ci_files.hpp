// The shell text in the files of CI systems.
#pragma once

#include <vector>

#include "testwake/model/command.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

// Stands for an expression whose value only the CI system knows.
inline constexpr std::string_view kBlank = "$CI_VALUE";

struct CiStep {
  std::string script;
  RepoPath folder;
  Origin origin;
};

// Adds to `unreadable` the fault of each file that cannot be read.
std::vector<CiStep> ci_steps(const FileTree& tree, Strings& unreadable);

}  // namespace testwake::tools
