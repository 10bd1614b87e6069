#include "../tool.hpp"
#include "forwarding.hpp"
#include "makefile.hpp"

namespace testwake::tools {
namespace make {
namespace {

Finding unused_make_targets(const Workspace& workspace, const FileTree& tree) {
  Finding finding{"unused-make-target",
                  false,
                  "Makefiles whose `test` no run starts",
                  {},
                  "Compare each with `testwake graph`. Give any step that is missing there a table "
                  "in registry.toml."};
  std::vector<RepoPath> folders{""};
  std::vector<RepoPath> started;
  for (const auto& project : workspace.projects) {
    if (!project.tests.empty()) folders.push_back(project.path);
    for (const auto& test : project.tests) {
      if (contains(text::words(test.line), "make")) started.push_back(test.folder);
    }
  }
  sort_unique(folders);
  sort_unique(started);
  for (const auto& folder : folders) {
    if (!std::binary_search(started.begin(), started.end(), folder) &&
        make_test_line(tree, folder) && !plain_test_recipe(tree, folder)) {
      finding.details.push_back(folder.empty() ? "in the root folder" : "in " + folder);
    }
  }
  return finding;
}

}  // namespace
}  // namespace make

Tool make_tool() {
  return {
      .task_runner = {make::make_test_line, make::plain_test_recipe},
      .tasks = {make::open_tasks},
      .scripts = {.task_files = {{{"make", "gmake"}, {"GNUmakefile", "makefile", "Makefile"}},
                                 {{"just"}, {"justfile", "Justfile", ".justfile"}},
                                 {{"task"}, {"Taskfile.yml", "Taskfile.yaml"}}}},
      .launching = {.forwarding = make::forwarding},
      .diagnose = make::unused_make_targets,
      .reads = {.incremental = {"make", "gmake", "bmake"}},
      .programs = {.recipe_files = {{"make", "Makefile"}}},
  };
}

}  // namespace testwake::tools
