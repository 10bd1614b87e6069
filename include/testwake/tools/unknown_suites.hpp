// Tests that discovery passes over, because it does not know their toolchain.
#pragma once

#include <vector>

#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

// A manifest for each folder that has one of such a toolchain, and tests in its language.
std::vector<RepoPath> unknown_suites(const FileTree& tree);

}  // namespace testwake::tools
