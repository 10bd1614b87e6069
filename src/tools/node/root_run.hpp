// Narrowing a root's Vitest or Jest run to each of its members.
#pragma once

#include "../tool.hpp"
#include "runner_call.hpp"

namespace testwake::tools::node {

// By its name, a file that some JavaScript runner would take for a test.
bool is_test_file(std::string_view file);

// As Ecosystem::split_run. Each package that may hold tests has a part, and the root has the rest.
std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages);

}  // namespace testwake::tools::node
