#include "testwake/engine/test_arguments.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/tools/arguments.hpp"
#include "testwake/tools/launch.hpp"

namespace testwake::engine {
namespace {

bool is_written_in(const Registry& registry, const std::string& line) {
  const auto has_line = [&](const RegistryEntry& table) {
    return table.test && table.test->text == line;
  };
  const auto gives_line = [&](const RegistryRun& run) {
    const std::string_view written = run.command.text;
    return line.starts_with(written.substr(0, written.find("{members}")));
  };
  return std::ranges::any_of(registry.entries, has_line) ||
         std::ranges::any_of(registry.globs, has_line) ||
         std::ranges::any_of(registry.defaults, has_line) ||
         std::ranges::any_of(registry.runs, gives_line);
}

// Beside a command with a runner, one without is a check such as a compiler's.
bool has_runner_beside(const Session& session, const Command& command) {
  const auto is_it = [&](const Command& each) {
    return each.line == command.line && each.folder == command.folder;
  };
  const auto has_runner = [&](const Command& each) {
    return tools::route_arguments(session.tree(), each, session.request.test_arguments,
                                  tools::Recipient::Runner)
        .has_runner;
  };
  const auto is_among = [&](const std::vector<Command>& tests) {
    return std::ranges::any_of(tests, is_it) && std::ranges::any_of(tests, has_runner);
  };
  return std::ranges::any_of(session.workspace->projects, [&](const Project& project) {
    return is_among(project.tests) || is_among(project.own_tests);
  });
}

tools::Routed routed_line(const Session& session, const Command& command, bool is_test,
                          const Strings& asking) {
  const Command asked{tools::with_arguments(command.line, asking), command.folder};
  const Strings& arguments = session.request.test_arguments;
  if (arguments.empty()) return {asked.line};
  const bool to_end = !is_test || is_written_in(session.place.registry, command.line);
  tools::Routed routed =
      tools::route_arguments(session.tree(), asked, arguments,
                             to_end ? tools::Recipient::LastCommand : tools::Recipient::Runner);
  if (!to_end && !routed.has_runner && has_runner_beside(session, command)) return {asked.line};
  return routed;
}

}  // namespace

std::string line_with_arguments(const Session& session, const Command& command, bool is_test,
                                const Strings& asking) {
  tools::Routed routed = routed_line(session, command, is_test, asking);
  if (routed.obstacle.empty()) return std::move(routed.line);
  // Only a command that the plan does not show, such as a batch's, can still be refused here.
  return fmt::format("echo {} >&2; exit 126",
                     shell::quote("the arguments cannot reach the runner: " + routed.obstacle));
}

void check_arguments(const Session& session, const Plan& plan) {
  if (session.request.test_arguments.empty()) return;
  for (size_t at = 0; at < plan.goals; ++at) {
    const Action& action = plan.actions[at];
    if (plan.decisions[at].result.status != Status::Run || (plan.is_suite && !action.is_test()))
      continue;
    for (const auto& command : action.commands) {
      const std::string obstacle = routed_line(session, command, action.is_test(), {}).obstacle;
      if (obstacle.empty()) continue;
      const std::string& name = plan.project_of(at).name;
      throw Error(fmt::format(
          "the arguments after `--` cannot reach the runner of {}: {}.\nRun without them, leave "
          "the project out with `--project {}`, or give it a command in {} that ends in its runner",
          name, obstacle, shell::quote('!' + name), kRegistryFile));
    }
  }
}

}  // namespace testwake::engine
