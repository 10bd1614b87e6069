#include "declared_runs.hpp"

#include <fmt/format.h>

#include "settings.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::graph {
namespace {

Command command_for(const RegistryRun& run, const Project& project) {
  const Batch shared{"", run.folder.text, run.command.text, run.separator};
  std::string word = path::display(path::relative(project.path, shared.folder));
  if (word.starts_with('-')) word.insert(0, "./");
  const std::string words = shell::quote(run.takes_names ? project.name : word);
  return {shared.line_for({words}), shared.folder, Membership{shared, words, project.name}};
}

void check_folder(const Written& folder, const FileTree& tree) {
  if (path::leaves_root(folder.text)) {
    fail_in_registry(folder.line, fmt::format("the folder '{}' leaves the workspace", folder.text));
  }
  if (!folder.text.empty() && !tree.has_folder(folder.text)) {
    fail_in_registry(folder.line, fmt::format("there is no folder '{}'", folder.text));
  }
}

}  // namespace

void apply_declared_runs(const Registry& registry, const FileTree& tree,
                         std::vector<Draft>& drafts) {
  std::vector<const RegistryRun*> taken_by(drafts.size());
  std::vector<const Project*> projects;
  projects.reserve(drafts.size());
  for (const auto& draft : drafts) projects.push_back(&draft.project);
  for (const auto& run : registry.runs) {
    check_folder(run.folder, tree);
    const std::vector<bool> listed = matched_by(run.projects, projects);
    for (size_t at = 0; at < drafts.size(); ++at) {
      if (!listed[at] || is_set_for(registry, drafts[at].project, "test")) continue;
      Project& project = drafts[at].project;
      if (taken_by[at] != nullptr) {
        fail_in_registry(
            run.projects.front().line,
            fmt::format("'{}' is in the runs '{}' and '{}'; take it out of one with "
                        "\"!{}\"",
                        project.name, taken_by[at]->name.text, run.name.text, project.name));
      }
      taken_by[at] = &run;
      project.tests = {command_for(run, project)};
      project.lacks_command = false;
      project.own_tests.clear();
      project.left_to.clear();
      project.unrun.clear();
    }
  }
}

}  // namespace testwake::graph
