#include "testwake/report/missing_commands.hpp"

#include <fmt/core.h>

#include "testwake/formats/documents.hpp"
#include "testwake/model/registry.hpp"

namespace testwake::report {

std::string table_asking_for_command(const Project& project) {
  return fmt::format("[packages.{}]\npath = {}\ntest = \"COMMAND\"  # or: test = false",
                     formats::toml_string(project.name),
                     formats::toml_string(path::display(project.path)));
}

Project project_for_suite(const Workspace& workspace, const RepoPath& manifest) {
  const RepoPath folder(path::parent(manifest));
  const auto there = std::ranges::find(workspace.projects, folder, &Project::path);
  return {.name = there != workspace.projects.end() ? there->name : path::display(folder),
          .path = folder};
}

std::string missing_commands(const Plan& plan, bool registry_lists_packages) {
  Strings names;
  std::string tables;
  const auto ask_for = [&](const Project& project) {
    names.push_back(project.name);
    tables += "\n\n" + table_asking_for_command(project);
  };
  for (size_t at = 0; at < plan.goals; ++at) {
    const Project& project = plan.project_of(at);
    if (plan.decisions[at].result.status == Status::NoTests && project.lacks_command)
      ask_for(project);
  }
  for (const auto& manifest : plan.unknown_suites) {
    const Project folder = project_for_suite(*plan.workspace, manifest);
    if (!contains(names, folder.name)) ask_for(folder);
  }
  if (names.empty()) return "";
  constexpr size_t kMostNamed = 5;
  return fmt::format("no command runs the test files of {}. Say how in {}:{}{}",
                     text::summarize(names, kMostNamed), kRegistryFile,
                     registry_lists_packages ? "" : "\n\ndiscover = true  # above every table",
                     tables);
}

}  // namespace testwake::report
