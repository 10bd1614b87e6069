// Tests that no project of the workspace runs.
#pragma once

#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"
#include "testwake/model/registry.hpp"

namespace testwake::engine {

// Gives a package to those whose command is evident, unless the registry speaks for them.
void adopt_loose_tests(const FileTree& tree, const Registry& registry,
                       std::vector<Package>& packages);
// Lists the rest in Workspace::unknown_suites or, under a root's own suite, in Workspace::unrun.
void note_leftover_tests(const FileTree& tree, const Registry& registry, Workspace& workspace);

}  // namespace testwake::engine
