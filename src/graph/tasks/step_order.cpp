#include "step_order.hpp"

#include "testwake/base/pattern.hpp"

namespace testwake::graph {
namespace {

using Role = RootScript::Step::Role;

bool is_in_every_member(const TaskGraph& graph, const RootScript::Step& step, size_t task) {
  return !step.command && !step.is_filtered &&
         contains(step.folders, graph.folder_of(graph.tasks[task].project));
}

// By project: the step's tasks that make something. Of tests, those are the ones that also build.
std::map<size_t, size_t> makers_of(const TaskGraph& graph, const StartedStep& started) {
  const std::set<RepoPath> building(started.step->makers.begin(), started.step->makers.end());
  std::map<size_t, size_t> found;
  for (const size_t task : started.tasks) {
    const size_t at = graph.tasks[task].project;
    if (started.step->role != Role::Tests || building.contains(graph.folder_of(at)))
      found.emplace(at, task);
  }
  return found;
}

// Each waits for the nearest ones among its dependencies, which wait for theirs.
void follow_makers(TaskGraph& graph, size_t task, const std::map<size_t, size_t>& makers) {
  std::vector<size_t> pending{graph.tasks[task].project};
  for (std::set<size_t> seen; !makers.empty() && !pending.empty();) {
    const Project& project = graph.catalog.project(pending.back());
    pending.pop_back();
    for (const auto& edge : project.edges) {
      // A source file that loads a root's settings does not wait for all that the root does.
      const bool is_outer = path::within(project.path, graph.folder_of(edge.project));
      if ((is_outer && !edge.declared) || !seen.insert(edge.project).second) continue;
      if (const auto maker = makers.find(edge.project); maker != makers.end()) {
        graph.add_arc(task, maker->second, firmness_of(project, edge));
      } else {
        pending.push_back(edge.project);
      }
    }
  }
}

void follow_tests(TaskGraph& graph, const StartedStep& later, const StartedStep& tests) {
  const auto makers = makers_of(graph, tests);
  const Role role = later.step->role;
  for (const size_t task : later.tasks) {
    const size_t at = graph.tasks[task].project;
    // Tests already wait for a project's own build.
    if (graph.tasks[task].name == kBuildTask && graph.catalog.project(at).build) continue;
    const bool is_members = is_in_every_member(graph, *tests.step, task);
    if (is_members) follow_makers(graph, task, makers);
    for (const size_t test : tests.tasks) {
      const size_t tested = graph.tasks[test].project;
      const bool needs_outputs = makers.contains(tested) && (!is_members || tested == at);
      // It may read their reports, or clear away what they use.
      const bool may_disturb =
          role != Role::Tests && role != Role::Checks && (later.step->command || tested == at);
      if (needs_outputs || may_disturb) graph.add_arc(task, test, Firmness::Imported);
    }
  }
}

// One task with no command stands for all of the step's, so that the arcs stay few.
size_t joint_of(TaskGraph& graph, const StartedStep& started, size_t number) {
  if (started.tasks.size() == 1) return started.tasks.front();
  const size_t joint =
      graph.define(graph.tasks[started.tasks.front()].project,
                   "test:step" + std::to_string(number + 1) + ":all", std::nullopt);
  for (const size_t task : started.tasks) graph.add_arc(joint, task, Firmness::Declared);
  return joint;
}

}  // namespace

bool only_checks(const std::string& name) {
  static const Pattern check(
      R"(^(?:(?:es|style|ox)?lint|(?:format|fmt|prettier)[:_-]check|check[:_-]format|test)(?:[:_-]|$))");
  return check.found_in(name) && !text::has(name, "fix") && !text::has(name, "build");
}

void order_script_steps(TaskGraph& graph, const std::vector<StartedStep>& steps) {
  for (auto later = steps.begin(); later != steps.end(); ++later) {
    for (auto earlier = steps.begin(); earlier != later; ++earlier) {
      for (const size_t task : later->tasks) {
        const bool is_members = is_in_every_member(graph, *earlier->step, task);
        for (const auto& name : is_members ? earlier->step->names : Strings()) {
          if (only_checks(name)) continue;
          graph.follow(task, {TaskLink::Whose::Own, name});
          graph.follow(task, {TaskLink::Whose::Dependencies, name});
        }
        for (const size_t first : is_members ? std::vector<size_t>() : earlier->tasks) {
          if (earlier->step->command || !only_checks(graph.tasks[first].name))
            graph.add_arc(task, first, Firmness::Declared);
        }
      }
    }
  }
}

void order_suite_steps(TaskGraph& graph, const std::vector<StartedStep>& steps) {
  for (size_t at = 0; at < steps.size(); ++at) {
    const StartedStep& earlier = steps[at];
    const RootScript::Step& step = *earlier.step;
    if (step.role == Role::Checks || earlier.tasks.empty()) continue;
    const auto makers = makers_of(graph, earlier);
    for (const size_t task : step.in_dependency_order ? earlier.tasks : std::vector<size_t>())
      follow_makers(graph, task, makers);
    std::optional<size_t> joint;
    size_t next = at + 1;
    while (next < steps.size() && steps[next].step->joins_previous) ++next;
    for (const StartedStep& later : std::span(steps).subspan(next)) {
      if (step.role == Role::Tests) {
        follow_tests(graph, later, earlier);
        continue;
      }
      for (const size_t task : later.tasks) {
        const size_t project = graph.tasks[task].project;
        if (step.role == Role::Compiles && !step.command && !later.step->command &&
            !graph.folder_of(project).empty()) {
          if (const auto own = makers.find(project); own != makers.end())
            graph.add_arc(task, own->second, Firmness::SameProject);
          follow_makers(graph, task, makers);
          continue;
        }
        if (!joint) joint = joint_of(graph, earlier, at);
        graph.add_arc(task, *joint, Firmness::Declared);
      }
    }
  }
}

}  // namespace testwake::graph
