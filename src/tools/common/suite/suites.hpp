// Gives each package the tests that its root's suite runs in it.
#pragma once

#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools {

// Sets Package::suite and Package::part. `packages` are sorted by path.
void read_suites(const FileTree& tree, std::vector<Package>& packages);

}  // namespace testwake::tools
