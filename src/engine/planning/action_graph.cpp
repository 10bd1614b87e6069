#include "action_graph.hpp"

#include <numeric>

#include "testwake/base/components.hpp"
#include "testwake/schedule/builds.hpp"

namespace testwake::engine {
namespace {

class ActionGraph {
 public:
  ActionGraph(const Session& session, Plan& plan)
      : projects_(session.workspace->projects), actions_(plan.actions) {
    for (const auto& task : session.goal_names()) {
      goals_start_[task] = actions_.size();
      for (size_t at = 0; at < projects_.size(); ++at) {
        Action& goal = add(at, task);
        goal.is_goal = true;
        goal.is_left_out = !session.tasks.empty();
      }
    }
    plan.is_suite = !session.place.registry.for_tasks;
    for (const auto& step : session.tasks) {
      if (plan.is_suite && step.is_requested)
        actions_[action_for(step.project, step.name)].is_goal = true;
    }
    plan.goals = actions_.size();
  }

  void add_tasks(const std::vector<Task>& tasks) {
    std::vector<size_t> places;
    for (const auto& task : tasks) {
      const size_t at = places.emplace_back(action_for(task.project, task.name));
      for (const size_t earlier : task.after) actions_[at].after.push_back(places[earlier]);
      if (task.is_requested) actions_[at].is_left_out = false;
      if (!task.command) continue;
      actions_[at].commands = {*task.command};
      if (task.outputs) actions_[at].outputs = task.outputs;
      actions_[at].cacheable &= task.cacheable;
      actions_[at].prepares_all = task.prepares_all;
    }
  }

  // Tests come after the builds of what they depend on, and so do those builds.
  void add_builds() {
    const auto has_build = [](const Project& project) { return project.build.has_value(); };
    if (std::none_of(projects_.begin(), projects_.end(), has_build)) return;
    std::vector<size_t> all(projects_.size());
    std::iota(all.begin(), all.end(), 0);
    const schedule::BuildOrder order(projects_, all);
    std::vector<size_t> places;
    for (const auto& step : order.steps()) {
      if (!step.project) add(0, "");
      const size_t at = step.project ? build_of(*step.project) : actions_.size() - 1;
      places.push_back(at);
      for (const size_t earlier : step.after) actions_[at].after.push_back(places[earlier]);
    }
    for (size_t at = 0; at < projects_.size(); ++at) {
      if (projects_[at].build) build_of(at);
    }
    for (auto& action : actions_) {
      if (!action.is_test()) continue;
      for (const size_t step : order.awaited_by(action.project))
        action.after.push_back(places[step]);
    }
  }

  // A root's build is the build of each member that it serves, and must run only once.
  void merge_equal_commands() {
    std::map<std::tuple<std::string, RepoPath, std::string>, size_t> firsts;
    std::vector<size_t> order(actions_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t one, size_t other) {
      return actions_[one].project < actions_[other].project;
    });
    for (const size_t at : order) {
      Action& action = actions_[at];
      if (action.is_test() || action.commands.empty()) continue;
      const Command& command = action.commands.front();
      const auto [first, is_new] =
          firsts.try_emplace({action.task, command.folder, command.line}, at);
      if (is_new) continue;
      Action& kept = actions_[first->second];
      kept.builds_members |= action.builds_members;
      kept.is_left_out &= action.is_left_out;
      kept.is_guessed &= action.is_guessed;
      kept.is_doubted &= action.is_doubted;
      kept.prepares_all |= action.prepares_all;
      kept.after.insert(kept.after.end(), action.after.begin(), action.after.end());
      action.commands.clear();
      action.after = {first->second};
      action.same_as = first->second;
    }
  }

  // Tasks and builds may each have broken a cycle of projects in another place.
  void break_cycles() {
    Adjacency arcs;
    for (auto& action : actions_) {
      sort_unique(action.after);
      arcs.push_back(action.after);
    }
    std::vector<size_t> all(actions_.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<bool> is_placed(actions_.size());
    for (auto& cycle : components(arcs, all)) {
      // An action that stands for another must stay behind it.
      std::reverse(cycle.begin(), cycle.end());
      std::stable_partition(cycle.begin(), cycle.end(),
                            [&](size_t at) { return !actions_[at].same_as; });
      for (const size_t at : cycle) {
        std::erase_if(actions_[at].after, [&](size_t other) { return !is_placed[other]; });
        is_placed[at] = true;
      }
    }
  }

 private:
  Action& add(size_t project, const std::string& task) {
    const Project& own = projects_[project];
    return actions_.emplace_back(
        Action{.project = project,
               .task = task,
               .commands = task == kTestTask ? own.tests : std::vector<Command>(),
               .cacheable = own.cacheable});
  }

  size_t action_for(size_t project, const std::string& task) {
    if (const auto goal = goals_start_.find(task); goal != goals_start_.end())
      return goal->second + project;
    const auto [place, is_new] = others_.try_emplace({project, task}, actions_.size());
    if (is_new) add(project, task);
    return place->second;
  }

  size_t build_of(size_t project) {
    const Project& own = projects_[project];
    const size_t at = action_for(project, std::string(kBuildTask));
    Action& action = actions_[at];
    // A step may have added variables or arguments.
    if (action.commands.empty()) action.commands = {own.build.value()};
    if (own.build_outputs) action.outputs = own.build_outputs;
    action.builds_members = schedule::is_built_by_root(own);
    action.is_guessed = own.build_is_guessed;
    action.is_doubted = own.build_is_doubted;
    return at;
  }

  const std::vector<Project>& projects_;
  std::vector<Action>& actions_;
  std::map<std::string, size_t> goals_start_;
  std::map<std::pair<size_t, std::string>, size_t> others_;
};

}  // namespace

void add_actions(const Session& session, Plan& plan) {
  ActionGraph graph(session, plan);
  graph.add_tasks(session.tasks);
  graph.add_builds();
  if (plan.actions.size() == plan.goals && session.tasks.empty()) return;
  graph.merge_equal_commands();
  graph.break_cycles();
}

std::vector<size_t> in_running_order(const std::vector<Decision>& decisions,
                                     const std::vector<size_t>& starts) {
  std::vector<size_t> order;
  std::vector<bool> is_seen(decisions.size());
  // Each with how many of its producers have been visited.
  std::vector<std::pair<size_t, size_t>> open;
  const auto visit = [&](size_t action) {
    if (!is_seen[action]) open.emplace_back(action, 0);
    is_seen[action] = true;
  };
  for (const size_t start : starts) {
    for (visit(start); !open.empty();) {
      const auto [action, visited] = open.back();
      ++open.back().second;
      if (visited < decisions[action].producers.size()) {
        visit(decisions[action].producers[visited]);
      } else {
        order.push_back(action);
        open.pop_back();
      }
    }
  }
  return order;
}

}  // namespace testwake::engine
