// Follows the requested tasks to all that they come after.
#include <fmt/core.h>

#include <numeric>
#include <set>
#include <utility>

#include "adoption.hpp"
#include "catalog.hpp"
#include "order.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::graph {
namespace {

using Edges = TaskLink::Edges;
using Whose = TaskLink::Whose;

// Such a task makes nothing that a later step reads, so that step need not bring in every
// member's. Any other name is taken to make something.
bool only_checks(const std::string& name) {
  static const Pattern check(
      R"(^(?:(?:es|style|ox)?lint|(?:format|fmt|prettier)[:_-]check|check[:_-]format|test)(?:[:_-]|$))");
  return check.found_in(name) && !text::has(name, "fix") && !text::has(name, "build");
}

class TaskLister {
 public:
  TaskLister(const TaskCatalog& catalog, const TaskRequest& request)
      : catalog_(catalog), request_(request) {}

  // Gives the tasks that the name stands for.
  std::vector<size_t> add_requested(const std::string& name) {
    const auto [known, is_new] = requested_.try_emplace(name);
    if (!is_new) return known->second;
    std::vector<size_t> started;
    std::vector<bool> is_settled(catalog_.size());
    if (name != kTestTask && !catalog_.is_declared(name)) {
      // Outer roots first, since their scripts decide for those inside.
      std::vector<size_t> roots(catalog_.size());
      std::iota(roots.begin(), roots.end(), 0);
      std::ranges::stable_sort(roots, {}, [&](size_t at) { return folder_of(at).size(); });
      for (const size_t at : roots) {
        const auto script = is_settled[at] ? std::nullopt : catalog_.root_script(at, name);
        if (script)
          std::ranges::copy(add_script(at, name, *script, is_settled), std::back_inserter(started));
      }
    }
    for (size_t at = 0; at < catalog_.size(); ++at) {
      if (!is_settled[at] && has(at, name)) started.push_back(need(at, name));
    }
    follow_links();
    known->second = without_groups(std::move(started));
    if (name != kTestTask && known->second.empty()) catalog_.reject(name);
    for (const size_t task : known->second) tasks_[task].is_requested = true;
    return known->second;
  }

  std::vector<Task> finish(Workspace& workspace) && {
    std::vector<Task> tasks = in_order(std::move(tasks_), arcs_);
    adopt_tasks(catalog_, named_links_, tasks, workspace);
    return tasks;
  }

 private:
  const RepoPath& folder_of(size_t at) const { return catalog_.project(at).path; }

  const OwnTask& found(size_t at, const std::string& name) {
    const auto [known, is_new] = found_.try_emplace({at, name});
    if (is_new) known->second = catalog_.find(at, name);
    return known->second;
  }

  // A table with only `after` names a group of other tasks.
  bool has(size_t at, const std::string& name) {
    if (name == kTestTask) return !catalog_.is_added(at);
    const RegistryTask* table = catalog_.table(name);
    return found(at, name).command || (table != nullptr && table->after && !catalog_.is_added(at) &&
                                       catalog_.scope_of(*table)[at] && is_group(name));
  }

  bool is_group(const std::string& name) {
    const auto [known, is_new] = groups_.try_emplace(name, true);
    for (size_t at = 0; is_new && known->second && at < catalog_.size(); ++at)
      known->second = !found(at, name).command;
    return known->second;
  }

  size_t entry(size_t at, const std::string& name) {
    const auto [known, is_new] = entries_.try_emplace({at, name}, tasks_.size());
    if (is_new) {
      tasks_.push_back({.project = at, .name = name});
      arcs_.emplace_back();
    }
    return known->second;
  }

  size_t need(size_t at, const std::string& name) {
    const size_t task = entry(at, name);
    if (defined_.insert(task).second) pending_.push_back(task);
    return task;
  }

  void add_arc(size_t later, size_t earlier, Firmness firmness) {
    if (later != earlier) arcs_[later].push_back({earlier, firmness});
  }

  void follow_links() {
    while (!pending_.empty() || !pending_links_.empty()) {
      if (pending_.empty()) {
        for (const auto& [task, link] : std::exchange(pending_links_, {})) follow(task, link);
        continue;
      }
      const size_t task = pending_.back();
      pending_.pop_back();
      const size_t at = tasks_[task].project;
      const std::string name = tasks_[task].name;
      const OwnTask& own = found(at, name);
      if (own.command && !own.endless_by.empty()) {
        throw Error(
            fmt::format("{} says that '{}' of {} never ends, and testwake runs only tasks "
                        "that do. Start it with its own tool",
                        own.endless_by, name, catalog_.project(at).name));
      }
      set_command(task, own.command, name);
      tasks_[task].cacheable = own.cacheable;
      if (!own.after) continue;
      for (const auto& link : *own.after) follow(task, link);
    }
  }

  void set_command(size_t task, const std::optional<Command>& command, const std::string& name) {
    tasks_[task].command = command;
    if (command) tasks_[task].outputs = catalog_.outputs(tasks_[task].project, name);
  }

  void follow(size_t task, const TaskLink& link) {
    const size_t at = tasks_[task].project;
    if (link.whose == Whose::Own) return follow_to(task, at, link, Firmness::SameProject);
    for (const auto& folder : link.folders) {
      const auto other = catalog_.owner_of(folder);
      if (!other) continue;
      follow_to(task, *other, link, Firmness::Declared);
      named_links_.emplace(at, *other);
    }
    if (link.whose != Whose::Dependencies) return;
    const Project& project = catalog_.project(at);
    // A root that is no project has no edges, and may use any project below it.
    for (size_t other = 0; catalog_.is_added(at) && other < catalog_.size(); ++other) {
      if (other != at && path::within(folder_of(other), project.path))
        follow_to(task, other, link, Firmness::Incidental);
    }
    for (const auto& edge : project.edges) {
      // A source file that loads a root's settings does not wait for all that the root does.
      if (!edge.declared && path::within(project.path, folder_of(edge.project))) continue;
      if (link.edges == Edges::Declared && (!edge.declared || is_inherited(project, edge)))
        continue;
      if (link.edges != Edges::All && edge.test_only && !edge.declared) continue;
      const bool is_incidental = edge.test_only || is_inherited(project, edge);
      follow_to(task, edge.project, link,
                is_incidental   ? Firmness::Incidental
                : edge.declared ? Firmness::Declared
                                : Firmness::Imported);
    }
  }

  void follow_to(size_t task, size_t at, const TaskLink& link, Firmness firmness) {
    const bool is_pattern = text::has(link.name, "*");
    for (const auto& name : is_pattern ? catalog_.names(at) : Strings{link.name}) {
      if (is_pattern && !wildcard_matches(link.name, name)) continue;
      if (link.only_if_present && link.whose != Whose::Dependencies && !has(at, name)) continue;
      const size_t earlier = need(at, name);
      add_arc(task, earlier, firmness);
      // A dependency that lacks the task, and has no order for it, stands for its own.
      const bool passes_on =
          link.whose == Whose::Dependencies && !has(at, name) && !found(at, name).after;
      if (passes_on && passing_on_.insert(earlier).second)
        pending_links_.emplace_back(earlier, TaskLink{link.whose, name, {}, link.edges});
    }
  }

  bool is_named(size_t at) const {
    const Project& project = catalog_.project(at);
    return std::ranges::any_of(request_.projects, [&](const std::string& pattern) {
      return wildcard_matches(pattern, project.name) || path::join("", pattern) == project.path;
    });
  }

  // The tasks that a step of a root's script starts in members.
  std::vector<size_t> add_members(size_t root, const RootScript& script,
                                  const RootScript::Step& step) {
    std::set<RepoPath> folders(step.folders.begin(), step.folders.end());
    for (const auto& member : script.members) {
      const auto at = catalog_.owner_of(member);
      if (at && is_named(*at)) folders.insert(member);
    }
    folders.insert(folder_of(root));
    std::vector<size_t> started;
    for (const auto& folder : folders) {
      const auto at = catalog_.owner_of(folder);
      for (const auto& each : !at ? Strings() : at == root ? step.root_names : step.names) {
        if (!has(*at, each)) continue;
        started.push_back(need(*at, each));
        if (step.in_dependency_order && !only_checks(each))
          follow(started.back(), {Whose::Dependencies, each});
      }
    }
    return started;
  }

  void follow_step(size_t task, const RootScript::Step& step, const std::vector<size_t>& started) {
    const bool is_members = !step.command && !step.is_filtered &&
                            contains(step.folders, folder_of(tasks_[task].project));
    for (const auto& name : is_members ? step.names : Strings()) {
      if (only_checks(name)) continue;
      follow(task, {Whose::Own, name});
      follow(task, {Whose::Dependencies, name});
    }
    if (is_members) return;
    for (const size_t earlier : started) {
      if (step.command || !only_checks(tasks_[earlier].name))
        add_arc(task, earlier, Firmness::Declared);
    }
  }

  // The tasks that a step's `testwake run` starts. The script's own name means the members' tasks.
  std::vector<size_t> add_request(size_t root, const std::string& name, const Strings& names) {
    std::vector<size_t> started;
    for (const auto& each : names) {
      if (each != name) std::ranges::copy(add_requested(each), std::back_inserter(started));
      for (size_t at = 0; each == name && at < catalog_.size(); ++at) {
        if (at != root && has(at, name)) started.push_back(need(at, name));
      }
    }
    return started;
  }

  // Gives the tasks of all its steps.
  std::vector<size_t> add_script(size_t root, const std::string& name, const RootScript& script,
                                 std::vector<bool>& is_settled) {
    const auto is_own = [](const RootScript::Step& step) { return step.command.has_value(); };
    const bool root_has_task = std::ranges::any_of(script.steps, [&](const RootScript::Step& step) {
      return contains(step.root_names, name);
    });
    const bool takes_the_name = !root_has_task && std::ranges::count_if(script.steps, is_own) == 1;
    const bool fans_out = !std::ranges::all_of(script.steps, is_own);
    is_settled[root] = true;
    for (const auto& member : script.members) {
      if (const auto at = catalog_.owner_of(member)) is_settled[*at] = fans_out || !is_named(*at);
    }
    std::vector<std::vector<size_t>> started;
    for (const auto& step : script.steps) {
      if (step.command) {
        const size_t task =
            entry(root, takes_the_name ? name : fmt::format("{}:step{}", name, started.size() + 1));
        defined_.insert(task);
        set_command(task, step.command, name);
        // A script that runs whole also runs the members' tasks, of which one may be a deployment.
        const auto is_cacheable = [&](const RepoPath& folder) {
          const auto at = catalog_.owner_of(folder);
          return !at || found(*at, name).cacheable;
        };
        tasks_[task].cacheable = found(root, name).cacheable &&
                                 (fans_out || std::ranges::all_of(script.members, is_cacheable));
        started.push_back({task});
      } else {
        started.push_back(step.is_request ? add_request(root, name, step.names)
                                          : add_members(root, script, step));
      }
      for (size_t earlier = 0; earlier + 1 < started.size(); ++earlier) {
        for (const size_t task : started.back())
          follow_step(task, script.steps[earlier], started[earlier]);
      }
    }
    std::vector<size_t> all;
    for (const auto& each : started) all.insert(all.end(), each.begin(), each.end());
    return all;
  }

  // A group gives way to the tasks that it comes after.
  std::vector<size_t> without_groups(std::vector<size_t> pending) {
    std::vector<size_t> working;
    for (std::set<size_t> seen; !pending.empty();) {
      const size_t task = pending.back();
      pending.pop_back();
      if (!seen.insert(task).second) continue;
      if (tasks_[task].command || tasks_[task].name == kTestTask) {
        working.push_back(task);
        continue;
      }
      for (const auto& [earlier, firmness] : arcs_[task]) {
        if (firmness != Firmness::SameProject || has(tasks_[earlier].project, tasks_[earlier].name))
          pending.push_back(earlier);
      }
    }
    return working;
  }

  using Key = std::pair<size_t, std::string>;

  const TaskCatalog& catalog_;
  const TaskRequest& request_;
  std::map<Key, OwnTask> found_;
  std::map<std::string, bool> groups_;
  std::map<std::string, std::vector<size_t>> requested_;
  std::map<Key, size_t> entries_;
  // These two run parallel.
  std::vector<Task> tasks_;
  std::vector<std::vector<TaskArc>> arcs_;
  std::set<size_t> defined_;
  std::vector<size_t> pending_;
  std::set<size_t> passing_on_;
  std::vector<std::pair<size_t, TaskLink>> pending_links_;
  NamedLinks named_links_;
};

}  // namespace

std::vector<Task> list_tasks(Workspace& workspace, const Registry& registry,
                             const TaskSources& sources, const TaskRequest& request) {
  const TaskCatalog catalog(workspace, registry, sources);
  TaskLister lister(catalog, request);
  for (const auto& name : request.names) lister.add_requested(name);
  return std::move(lister).finish(workspace);
}

}  // namespace testwake::graph
