// The registry's `[runs.NAME]` tables.
#pragma once

#include "projects.hpp"

namespace testwake::graph {

// Gives each project that a run lists that run as its command, unless its own table has a `test`.
// Throws Error for a mistake in the registry.
void apply_declared_runs(const Registry& registry, const FileTree& tree,
                         std::vector<Draft>& drafts);

}  // namespace testwake::graph
