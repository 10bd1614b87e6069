// The tasks that a request comes down to, in order.
#pragma once

#include <functional>
#include <vector>

#include "testwake/model/registry.hpp"
#include "testwake/model/task.hpp"
#include "testwake/model/task_source.hpp"

namespace testwake::graph {

struct TaskRequest {
  Strings names;
  // Names, paths or patterns of projects that have their tasks whatever a root's script selects.
  Strings projects;
};

// Whether one of the names, paths or patterns of `--project` asks for it.
bool is_named(const Project& project, const Strings& patterns);

// Each project's task of each name, and all that those come after. The workspace gains a project
// for each root that has such a task, and an edge where a task follows another project's.
// Throws Error for a name that no project has, and for a mistake in the registry.
std::vector<Task> list_tasks(Workspace& workspace, const Registry& registry,
                             const TaskSources& sources, const TaskRequest& request);

// Sets Workspace::steps, as list_tasks() does for `test`. Most workspaces need no source opened.
void add_steps(Workspace& workspace, const Registry& registry,
               const std::function<TaskSources()>& open_sources);

// Sorted.
Strings task_names(const Workspace& workspace, const Registry& registry,
                   const TaskSources& sources);

// Sets Project::build and Project::build_outputs from `[tasks.build]`.
void apply_build_table(Workspace& workspace, const Registry& registry, const TaskSources& sources);

}  // namespace testwake::graph
