#include "adoption.hpp"

#include "testwake/graph/assemble.hpp"

namespace testwake::graph {

void adopt_tasks(const TaskCatalog& catalog, const NamedLinks& links, std::vector<Task>& tasks,
                 Workspace& workspace) {
  // Stands where `why` would name a file.
  constexpr std::string_view kOrderOfTasks = "the order of tasks";
  std::set<size_t> used;
  std::set<size_t> working;
  for (const auto& task : tasks) {
    used.insert(task.project);
    if (task.command) working.insert(task.project);
  }
  std::vector<size_t> kept;
  for (size_t at = 0; at < catalog.size(); ++at) {
    if (!catalog.is_added(at) || used.contains(at)) kept.push_back(at);
  }
  std::ranges::stable_sort(kept, {},
                           [&](size_t at) -> const RepoPath& { return catalog.project(at).path; });
  std::vector<size_t> places(catalog.size());
  for (size_t place = 0; place < kept.size(); ++place) places[kept[place]] = place;

  std::vector<Project> projects;
  for (const size_t at : kept) {
    Project& project = projects.emplace_back(catalog.project(at));
    // A root's task may read any file below it, whatever its tests do.
    if (working.contains(at) && (project.path.empty() || catalog.is_added(at)))
      project.references.push_back(
          {.path = project.path, .origin = {"its task"}, .test_only = true});
  }
  // A change that reruns a task reaches those that come after it.
  for (const auto& [later, earlier] : links) {
    projects[places[later]].edges.push_back({.project = earlier,
                                             .origin = {RepoPath(kOrderOfTasks)},
                                             .test_only = true,
                                             .declared = false});
  }
  for (auto& project : projects) {
    for (auto& edge : project.edges) edge.project = places[edge.project];
  }
  for (auto& task : tasks) task.project = places[task.project];
  workspace.projects = std::move(projects);
  merge_edges(workspace);
}

}  // namespace testwake::graph
