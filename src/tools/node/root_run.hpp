// Narrowing a root's Vitest or Jest run to each of its members.
#pragma once

#include "runner_call.hpp"

namespace testwake::tools::node {

// By its name, a file that some JavaScript runner would take for a test.
bool is_test_file(std::string_view file);

// Gives a command to each of `members` that may hold tests, and leaves the root with the rest.
// Both are positions in `packages`. Returns false, with nothing changed, if the run must stay
// whole.
bool narrow_root_run(const FileTree& tree, const Manifest& manifest, const RunnerCall& call,
                     size_t root, const std::vector<size_t>& members,
                     std::vector<Package>& packages);

}  // namespace testwake::tools::node
