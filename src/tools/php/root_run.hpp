// A root whose phpunit.xml reaches the tests of the packages below it.
#pragma once

#include "../tool.hpp"
#include "suites.hpp"

namespace testwake::tools::php {

// Gives each such package its part of the root's run. Where the parts might not add up to the
// whole, the root keeps it. `packages` run parallel to the folders.
void narrow_root_run(const FileTree& tree, size_t root, const std::vector<Folder>& folders,
                     std::vector<Package>& packages);

// Ecosystem::split_run.
std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages);

}  // namespace testwake::tools::php
