#include "../../tool.hpp"
#include "testwake/tools/tasks.hpp"

namespace testwake::tools {

TaskSources task_sources(const FileTree& tree) {
  // As for tests: a manifest's own scripts, then a task runner, then an ecosystem's convention.
  const auto rank = [](const Tool* tool) {
    return tool->ecosystem.has_scripts ? 0 : tool->task_runner.test_line != nullptr ? 1 : 2;
  };
  std::vector<const Tool*> tools;
  for (const auto& tool : all_tools()) {
    if (tool.tasks.open != nullptr) tools.push_back(&tool);
  }
  std::ranges::stable_sort(tools, {}, rank);
  TaskSources sources;
  for (const Tool* tool : tools) sources.push_back(tool->tasks.open(tree));
  return sources;
}

void add_task_packages(const FileTree& tree, std::vector<Package>& packages) {
  for (const auto& tool : all_tools()) {
    if (tool.tasks.add_packages != nullptr) tool.tasks.add_packages(tree, packages);
  }
  std::ranges::stable_sort(packages, {}, &Package::path);
}

}  // namespace testwake::tools
