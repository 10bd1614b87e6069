// What a run's tasks add to the workspace.
#pragma once

#include <set>

#include "catalog.hpp"

namespace testwake::graph {

// A project, and one whose task it follows by name.
using NamedLinks = std::set<std::pair<size_t, size_t>>;

// Adds each root that has a task as a project, and an edge for each link. The tasks' projects are
// the catalog's before, and the workspace's afterwards. The catalog is then of no more use.
void adopt_tasks(const TaskCatalog& catalog, const NamedLinks& links, std::vector<Task>& tasks,
                 Workspace& workspace);

}  // namespace testwake::graph
