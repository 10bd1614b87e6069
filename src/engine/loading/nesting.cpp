#include "testwake/engine/nesting.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "testwake/base/codec.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/platform.hpp"
#include "testwake/model/project_index.hpp"
#include "testwake/tools/discover.hpp"
#include "testwake/tools/test_files.hpp"

namespace testwake::engine {
namespace {

constexpr const char* kMarksVariable = "TESTWAKE_RUNNING";
// What an outer run does in a workspace: some tests, or all that need to run.
constexpr std::string_view kSomeTests = "some tests";
constexpr std::string_view kAllTests = "all tests";

std::string mark_of(const std::string& folder, std::string_view what) {
  return fmt::format("<{:x}>", quick_hash(fmt::format("{}\n{}", folder, what)));
}

std::string mark_of(const Session& session, const Command& command) {
  return mark_of(path::join(session.place.root, command.folder), command.line);
}

// What the outer run does not run of the project, because it counts on the command that has started
// this run: the project's own convention, or else its toolchain's.
std::vector<Command> tests_left_over(const Session& session, const Project& project) {
  const auto is_waiting = [&](const Command& each) {
    return is_running_further_out(session, each);
  };
  if (!std::ranges::all_of(project.tests, is_waiting)) return {};
  std::vector<Command> tests = project.own_tests;
  std::erase_if(tests, is_waiting);
  const Strings known = tools::type_names();
  for (const auto& type : tests.empty() && !project.tests.empty() ? project.types : Strings()) {
    if (contains(known, type))
      tests.push_back(tools::default_test(type, session.tree(), project.path));
  }
  std::erase_if(tests, is_waiting);
  return tests;
}

// A command that only hands its project's tests back to testwake would pass without running them.
void check_tests_can_run(const Session& session, const Request& inner) {
  const auto can_run = [&](const Project& project) {
    return inner.own_tests.contains(project.name) ||
           std::ranges::any_of(project.tests, [&](const Command& each) {
             return !is_running_further_out(session, each);
           });
  };
  const auto& projects = session.workspace->projects;
  const ProjectIndex index(projects);
  for (const auto& project : projects) {
    if (project.tests.empty() || can_run(project)) continue;
    const auto is_own = [&](std::string_view file) {
      const auto holders = index.around(file);
      return !holders.empty() && projects[holders.front()].path == project.path;
    };
    if (std::ranges::any_of(projects, can_run) &&
        tools::real_test_files(session.tree(), is_own).empty())
      continue;
    throw Error(fmt::format(
        "`{}` has started testwake, which has only that command for the tests of {}. Give the "
        "project a `test` in {} that starts its runner",
        project.tests.front().line, project.name, kRegistryFile));
  }
}

// Task runners may drop variables. But each command leads a session, and its own are still there.
std::string marks_in(const Environment& environment) {
  if (!environment.get(kMarksVariable).empty()) return environment.get(kMarksVariable);
  const std::string start = fmt::format("{}=", kMarksVariable);
  for (const auto& variable : platform::variables_of(getsid(0))) {
    if (variable.starts_with(start)) return variable.substr(start.size());
  }
  return "";
}

}  // namespace

Environment marked_as_running(Environment environment, const Request& request, Purpose purpose) {
  if (purpose != Purpose::Run) return environment;
  std::string marks = marks_in(environment);
  if (request.tasks != Strings{std::string(kTestTask)}) {
    const std::string names = text::join(request.tasks, " ");
    const std::string mark = mark_of(request.working_folder, names);
    if (text::has(marks, mark)) {
      throw Error(
          fmt::format("a task of `testwake run {}` has started that same run again. Make its "
                      "script or target do the work itself",
                      names));
    }
    marks += mark;
  }
  if (!marks.empty()) environment.set(kMarksVariable, marks);
  return environment;
}

bool is_running_further_out(const Session& session, const Command& command) {
  return text::has(session.environment.get(kMarksVariable), mark_of(session, command));
}

void mark_command(Environment& environment, const Session& session, const Command& command) {
  std::string marks = environment.get(kMarksVariable) + mark_of(session, command);
  if (contains(session.request.tasks, kTestTask)) {
    marks += mark_of(session.place.root, kSomeTests);
    if (!session.request.names_projects()) marks += mark_of(session.place.root, kAllTests);
  }
  environment.set(kMarksVariable, marks);
}

std::optional<std::vector<Request>> requests_within_a_run(const Request& request,
                                                          const Environment& environment) {
  if (request.names_projects() || !contains(request.tasks, kTestTask)) return std::nullopt;
  const std::string marks = marks_in(environment);
  if (marks.empty()) return std::nullopt;
  const std::string root = find_place(request, environment).root;
  if (!text::has(marks, mark_of(root, kSomeTests))) return std::nullopt;

  Request tests = request;
  tests.tasks = {std::string(kTestTask)};
  // The outer run has decided that its command runs, and has to see all that the tests read.
  tests.no_cache = true;
  tests.shard.reset();
  tests.plan.reset();
  const bool outer_runs_all = text::has(marks, mark_of(root, kAllTests));
  std::map<std::string, std::string> owed;
  const Session session(tests, environment, Purpose::Run);
  for (const auto& each : session.workspace->projects) {
    auto left = tests_left_over(session, each);
    if (!left.empty() || (!outer_runs_all && !each.tests.empty()))
      owed.emplace(each.name, "the run that started this one leaves it to this one");
    if (!left.empty()) tests.own_tests.emplace(each.name, std::move(left));
  }
  check_tests_can_run(session, tests);
  tests.related_projects = std::move(owed);
  std::vector<Request> requests{std::move(tests)};
  if (request.tasks.size() > 1) std::erase(requests.emplace_back(request).tasks, kTestTask);
  return requests;
}

}  // namespace testwake::engine
