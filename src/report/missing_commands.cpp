#include "testwake/report/missing_commands.hpp"

#include <fmt/format.h>

#include "testwake/formats/documents.hpp"
#include "testwake/model/registry.hpp"
#include "testwake/tools/unknown_suites.hpp"

namespace testwake::report {
namespace {

std::string ask_for(const Project& project, const std::string& usual, RegistryEdit& edit) {
  edit.set(project, "test",
           formats::toml_string(usual.empty() ? "COMMAND" : usual) + "  # or: test = false");
  return project.name;
}

}  // namespace

std::string ask_for_command(const Project& project, RegistryEdit& edit) {
  return ask_for(project, "", edit);
}

std::string ask_for_command(const Workspace& workspace, const RepoPath& suite, RegistryEdit& edit) {
  const RepoPath folder(path::parent(suite));
  const auto there = std::ranges::find(workspace.projects, folder, &Project::path);
  Project project{.name = path::display(folder), .path = folder};
  if (there != workspace.projects.end()) {
    project.name = there->name;
    // The command that it has must go on running.
    if (!there->tests.empty()) {
      const std::string usual = tools::usual_test_for(suite);
      edit.set(project, "test",
               formats::toml_string(fmt::format("({}) && {}", one_line(there->tests, folder),
                                                usual.empty() ? "COMMAND" : usual)));
      return project.name;
    }
  } else if (workspace.find(project.name)) {
    project.name += "-tests";
  }
  return ask_for(project, tools::usual_test_for(suite), edit);
}

std::string missing_commands(const Plan& plan) {
  std::vector<const Project*> lacking;
  for (size_t at = 0; at < plan.goals; ++at) {
    const Project& project = plan.project_of(at);
    if (plan.decisions[at].result.status == Status::NoTests && project.lacks_command &&
        !contains(lacking, &project))
      lacking.push_back(&project);
  }
  if (lacking.empty() && plan.unknown_suites.empty()) return "";
  RegistryEdit edit(plan.registry);
  Strings names;
  names.reserve(lacking.size());
  for (const Project* project : lacking) names.push_back(ask_for_command(*project, edit));
  for (const auto& suite : plan.unknown_suites) {
    std::string name = ask_for_command(*plan.workspace, suite, edit);
    if (!contains(names, name)) names.push_back(std::move(name));
  }
  constexpr size_t kMostNamed = 5;
  return fmt::format("no command runs the test files of {}. Say how in {}:\n{}",
                     text::summarize(names, kMostNamed), kRegistryFile,
                     text::join(edit.lines(), "\n"));
}

}  // namespace testwake::report
