#include "../tool.hpp"
#include "../common/discovery/survey.hpp"
#include "../common/suite/step_source.hpp"
#include "forwarding.hpp"
#include "makefile.hpp"

namespace testwake::tools {
namespace make {
namespace {

std::vector<Package> discover_makefiles(const Survey& survey) {
  std::vector<Package> packages;
  for (const auto& folder : survey.folders_with({"GNUmakefile", "makefile", "Makefile"})) {
    const auto line = make_test_line(survey.tree(), folder);
    if (!line) continue;
    const auto* name = survey.has(folder, "GNUmakefile") ? "GNUmakefile"
                       : survey.has(folder, "makefile")  ? "makefile"
                                                         : "Makefile";
    Package& package =
        packages.emplace_back(Package{.path = folder, .manifest = path::join(folder, name)});
    package.may_be_root = package.is_project = survey.stands_alone(folder, false);
    package.test = Command{*line, folder};
  }
  return packages;
}

}  // namespace
}  // namespace make

Tool make_tool() {
  return {
      .ecosystem = {.names = {make::kType},
                    .markers = {"GNUmakefile", "makefile", "Makefile"},
                    .discover = make::discover_makefiles,
                    .default_test =
                        [](const FileTree& tree, const RepoPath& folder) {
                          return make::target_line(tree, folder, "test");
                        },
                    .test_signs = R"((?m)(?:^|\s)g?make .*\btest\b)"},
      .task_runner = {make::make_test_line},
      .tasks = {.open = make::open_tasks, .open_steps = make::open_steps},
      .scripts = {.task_files = {{{"make", "gmake"}, {"GNUmakefile", "makefile", "Makefile"}},
                                 {{"just"}, {"justfile", "Justfile", ".justfile"}},
                                 {{"task"}, {"Taskfile.yml", "Taskfile.yaml"}}}},
      .launching = {.forwarding = make::forwarding},
      .reads = {.launchers = {"make", "gmake"}, .incremental = {"make", "gmake", "bmake"}},
      .programs = {.recipe_files = {{"make", "Makefile"}}},
  };
}

}  // namespace testwake::tools
