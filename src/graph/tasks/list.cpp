// The tasks that a request comes down to, through the roots' scripts and suites.
#include <fmt/format.h>

#include <numeric>

#include "step_order.hpp"
#include "testwake/base/glob.hpp"

namespace testwake::graph {
namespace {

using Step = RootScript::Step;

class TaskLister {
 public:
  TaskLister(const TaskCatalog& catalog, const std::vector<Suite>& suites,
             const TaskRequest& request)
      : graph(catalog), catalog_(catalog), suites_(suites), request_(request) {}

  // Gives the tasks that the name stands for.
  std::vector<size_t> add_requested(const std::string& name) {
    const auto [known, is_new] = requested_.try_emplace(name);
    if (!is_new) return known->second;
    std::vector<bool> is_settled(catalog_.size());
    std::vector<size_t> started =
        name == kTestTask ? add_suites(is_settled) : add_scripts(name, is_settled);
    for (size_t at = 0; at < catalog_.size(); ++at) {
      if (!is_settled[at] && graph.has(at, name)) started.push_back(graph.need(at, name));
    }
    graph.follow_links();
    known->second = graph.without_groups(std::move(started));
    if (name != kTestTask && known->second.empty()) catalog_.reject(name);
    for (const size_t task : known->second) graph.tasks[task].is_requested = true;
    return known->second;
  }

  TaskGraph graph;

 private:
  std::vector<size_t> add_scripts(const std::string& name, std::vector<bool>& is_settled) {
    std::vector<size_t> started;
    // Outer roots first, since their scripts decide for those inside.
    std::vector<size_t> roots(catalog_.is_declared(name) ? 0 : catalog_.size());
    std::iota(roots.begin(), roots.end(), 0);
    std::ranges::stable_sort(roots, {}, [&](size_t at) { return graph.folder_of(at).size(); });
    for (const size_t at : roots) {
      const auto script = is_settled[at] ? std::nullopt : catalog_.root_script(at, name);
      if (script)
        std::ranges::copy(add_script(at, name, *script, is_settled), std::back_inserter(started));
    }
    return started;
  }

  // Whatever a suite starts has to pass, also where no test comes after it.
  std::vector<size_t> add_suites(std::vector<bool>& is_settled) {
    const std::string test(kTestTask);
    const auto settle = [&](size_t at) {
      is_settled[at] = true;
      if (graph.has(at, test)) graph.define(at, test, std::nullopt);
    };
    for (size_t at = 0; request_.names == Strings{test} && at < catalog_.size(); ++at) settle(at);
    for (const auto& [folder, script] : suites_) {
      const size_t root = catalog_.owner_of(folder).value();
      settle(root);
      for (const auto& member : script.members) {
        if (const auto at = catalog_.owner_of(member)) settle(*at);
      }
    }
    for (const auto& [folder, script] : suites_) {
      const size_t root = catalog_.owner_of(folder).value();
      std::vector<StartedStep> steps;
      for (const auto& step : script.steps)
        steps.push_back({&step, add_suite_step(root, script, step)});
      order_suite_steps(graph, steps);
    }
    graph.follow_links();
    std::vector<size_t> all;
    for (size_t task = 0; task < graph.tasks.size(); ++task) {
      if (graph.tasks[task].command || graph.tasks[task].name == test) all.push_back(task);
    }
    return all;
  }

  std::vector<size_t> add_suite_step(size_t root, const RootScript& script, const Step& step) {
    if (step.role == Step::Role::Tests) return add_tests(script, step);
    std::vector<size_t> started;
    if (step.command) {
      const bool has_name = !step.name.empty() && step.name != kTestTask &&
                            root_names_.emplace(root, step.name).second;
      const std::string name =
          has_name ? step.name : fmt::format("test:step{}", ++root_steps_[root]);
      started = {graph.define(root, name, step.command)};
      graph.tasks[started[0]].cacheable = graph.found(root, name).cacheable;
    } else {
      for (const auto& folder : step.folders) {
        const auto at = catalog_.owner_of(folder);
        if (at && graph.has(*at, step.names.front()) &&
            !catalog_.is_turned_off(*at, step.names.front()))
          started.push_back(add_member(*at, step.names.front(), step, step.has_task_order));
      }
    }
    for (const size_t task : started)
      graph.tasks[task].prepares_all = step.role == Step::Role::Prepares;
    return started;
  }

  // The tests come after what the scripts that they stand for come after.
  std::vector<size_t> add_tests(const RootScript& script, const Step& step) {
    const auto is_among_tests = [&](const std::string& name) {
      return std::ranges::any_of(script.steps, [&](const Step& each) {
        return each.role == Step::Role::Tests && contains(each.names, name);
      });
    };
    std::vector<size_t> started;
    for (const auto& folder : step.folders) {
      const auto at = catalog_.owner_of(folder);
      if (!at || catalog_.is_added(*at)) continue;
      started.push_back(graph.need(*at, std::string(kTestTask)));
      for (const auto& name : step.has_task_order ? step.names : Strings()) {
        for (TaskLink link : graph.found(*at, name).after.value_or(std::vector<TaskLink>())) {
          // A project that lacks the script only passes its order on.
          if (link.name == name && name != kTestTask && !graph.has(*at, name)) continue;
          if (is_among_tests(link.name)) link.name = kTestTask;
          graph.follow(started.back(), link);
        }
      }
    }
    return started;
  }

  size_t add_member(size_t at, const std::string& name, const Step& step, bool with_order) {
    const auto own = std::ranges::find(step.commands, graph.folder_of(at), &Command::folder);
    if (own == step.commands.end() && with_order) return graph.need(at, name);
    const OwnTask& found = graph.found(at, name);
    const size_t task = graph.define(at, name, own == step.commands.end() ? found.command : *own);
    graph.tasks[task].cacheable = found.cacheable;
    for (const auto& link : with_order&& found.after ? *found.after : std::vector<TaskLink>())
      graph.follow(task, link);
    return task;
  }

  // The tasks that a step of a root's script starts in members.
  std::vector<size_t> add_members(size_t root, const RootScript& script, const Step& step) {
    std::set<RepoPath> folders(step.folders.begin(), step.folders.end());
    for (const auto& member : script.members) {
      const auto at = catalog_.owner_of(member);
      if (at && is_named(catalog_.project(*at), request_.projects)) folders.insert(member);
    }
    folders.insert(graph.folder_of(root));
    std::vector<size_t> started;
    for (const auto& folder : folders) {
      const auto at = catalog_.owner_of(folder);
      for (const auto& each : !at ? Strings() : at == root ? step.root_names : step.names) {
        if (!graph.has(*at, each)) continue;
        started.push_back(add_member(*at, each, step, true));
        if (step.in_dependency_order && !only_checks(each))
          graph.follow(started.back(), {TaskLink::Whose::Dependencies, each});
      }
    }
    return started;
  }

  // The tasks that a step's `testwake run` starts. The script's own name means the members' tasks.
  std::vector<size_t> add_request(size_t root, const std::string& name, const Strings& names) {
    std::vector<size_t> started;
    for (const auto& each : names) {
      if (each != name) std::ranges::copy(add_requested(each), std::back_inserter(started));
      for (size_t at = 0; each == name && at < catalog_.size(); ++at) {
        if (at != root && graph.has(at, name)) started.push_back(graph.need(at, name));
      }
    }
    return started;
  }

  // Gives the tasks of all its steps.
  std::vector<size_t> add_script(size_t root, const std::string& name, const RootScript& script,
                                 std::vector<bool>& is_settled) {
    const auto is_own = [](const Step& step) { return step.command.has_value(); };
    const bool root_has_task = std::ranges::any_of(
        script.steps, [&](const Step& step) { return contains(step.root_names, name); });
    const bool takes_the_name = !root_has_task && std::ranges::count_if(script.steps, is_own) == 1;
    const bool fans_out = !std::ranges::all_of(script.steps, is_own);
    is_settled[root] = true;
    for (const auto& member : script.members) {
      if (const auto at = catalog_.owner_of(member))
        is_settled[*at] = fans_out || !is_named(catalog_.project(*at), request_.projects);
    }
    std::vector<StartedStep> steps;
    for (const auto& step : script.steps) {
      if (!step.command) {
        steps.push_back({&step, step.is_request ? add_request(root, name, step.names)
                                                : add_members(root, script, step)});
        continue;
      }
      const size_t task = graph.define(
          root, takes_the_name ? name : fmt::format("{}:step{}", name, steps.size() + 1),
          step.command);
      graph.tasks[task].outputs = catalog_.outputs(root, name);
      // A script that runs whole also runs the members' tasks, of which one may be a deployment.
      const auto is_cacheable = [&](const RepoPath& folder) {
        const auto at = catalog_.owner_of(folder);
        return !at || graph.found(*at, name).cacheable;
      };
      graph.tasks[task].cacheable = graph.found(root, name).cacheable &&
                                    (fans_out || std::ranges::all_of(script.members, is_cacheable));
      steps.push_back({&step, {task}});
    }
    order_script_steps(graph, steps);
    std::vector<size_t> all;
    for (const auto& each : steps) all.insert(all.end(), each.tasks.begin(), each.tasks.end());
    return all;
  }

  const TaskCatalog& catalog_;
  const std::vector<Suite>& suites_;
  const TaskRequest& request_;
  std::map<std::string, std::vector<size_t>> requested_;
  // By root: the names that its steps have taken, and how many have none.
  std::set<std::pair<size_t, std::string>> root_names_;
  std::map<size_t, size_t> root_steps_;
};

// Then the builds before tests are tasks in full.
bool orders_builds(const Registry& registry, const Workspace& workspace) {
  const auto says_more = [](const RegistryTask& task) {
    return task.name.text == kBuildTask && (task.after || task.cacheable);
  };
  const auto has_build = [](const Project& project) { return project.build.has_value(); };
  return std::ranges::any_of(registry.tasks, says_more) &&
         std::ranges::any_of(workspace.projects, has_build);
}

// Tests that a filter leaves out still run if others come after them, or if a task starts them.
void settle_unrun_tests(const std::vector<Task>& tasks, Workspace& workspace) {
  const auto drop = [](std::vector<UnrunTests>& unrun, const Command& run) {
    std::erase_if(unrun, [&](const UnrunTests& each) {
      return each.command.folder == run.folder &&
             (each.command.line + ' ').starts_with(run.line + ' ');
    });
  };
  for (const auto& task : tasks) {
    if (task.command) drop(workspace.projects[task.project].unrun, *task.command);
    if (task.command) drop(workspace.unrun, *task.command);
    for (const size_t earlier : task.after) {
      Project& project = workspace.projects[tasks[earlier].project];
      if (tasks[earlier].name != kTestTask || !project.tests.empty() || !project.left_to.empty())
        continue;
      project.tests = project.own_tests;
      for (const auto& test : project.tests) drop(project.unrun, test);
    }
  }
}

}  // namespace

bool is_named(const Project& project, const Strings& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return wildcard_matches(pattern, project.name) || path::join("", pattern) == project.path;
  });
}

std::vector<Task> list_tasks(Workspace& workspace, const Registry& registry,
                             const TaskSources& sources, const TaskRequest& request) {
  const TaskCatalog catalog(workspace, registry, sources);
  TaskLister lister(catalog, workspace.suites, request);
  for (const auto& name : request.names) lister.add_requested(name);
  if (request.names == Strings{std::string(kTestTask)} && orders_builds(registry, workspace)) {
    for (size_t at = 0; at < workspace.projects.size(); ++at) {
      if (workspace.projects[at].build) lister.graph.need(at, std::string(kBuildTask));
    }
    lister.graph.follow_links();
  }
  std::vector<Task> tasks = std::move(lister.graph).finish(workspace);
  settle_unrun_tests(tasks, workspace);
  return tasks;
}

void add_steps(Workspace& workspace, const Registry& registry,
               const std::function<TaskSources()>& open_sources) {
  const auto may_have_order = [](const Suite& suite) {
    return std::ranges::any_of(suite.script.steps, [](const Step& step) {
      return step.role != Step::Role::Tests || !step.names.empty() || !step.makers.empty();
    });
  };
  if (std::ranges::none_of(workspace.suites, may_have_order) && !orders_builds(registry, workspace))
    return;
  std::vector<Task> tasks =
      list_tasks(workspace, registry, open_sources(), {{std::string(kTestTask)}, {}});
  const auto is_plain_test = [](const Task& task) { return !task.command && task.after.empty(); };
  if (!std::ranges::all_of(tasks, is_plain_test)) workspace.steps = std::move(tasks);
}

}  // namespace testwake::graph
