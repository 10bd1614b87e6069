#include "task_graph.hpp"

#include <fmt/format.h>

#include <utility>

#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"

namespace testwake::graph {

Firmness firmness_of(const Project& project, const Edge& edge) {
  if (edge.test_only || is_inherited(project, edge)) return Firmness::Incidental;
  return edge.declared ? Firmness::Declared : Firmness::Imported;
}

const OwnTask& TaskGraph::found(size_t at, const std::string& name) {
  const auto [known, is_new] = found_.try_emplace({at, name});
  if (is_new) known->second = catalog.find(at, name);
  return known->second;
}

// A table with only `after` names a group of other tasks.
bool TaskGraph::has(size_t at, const std::string& name) {
  if (name == kTestTask) return !catalog.is_added(at);
  const RegistryTask* table = catalog.table(name);
  return found(at, name).command || (table != nullptr && table->after && !catalog.is_added(at) &&
                                     catalog.scope_of(*table)[at] && is_group(name));
}

bool TaskGraph::is_group(const std::string& name) {
  const auto [known, is_new] = groups_.try_emplace(name, true);
  for (size_t at = 0; is_new && known->second && at < catalog.size(); ++at)
    known->second = !found(at, name).command;
  return known->second;
}

size_t TaskGraph::entry(size_t at, const std::string& name) {
  const auto [known, is_new] = entries_.try_emplace({at, name}, tasks.size());
  if (is_new) {
    tasks.push_back({.project = at, .name = name});
    arcs_.emplace_back();
  }
  return known->second;
}

size_t TaskGraph::need(size_t at, const std::string& name) {
  const size_t task = entry(at, name);
  if (defined_.insert(task).second) pending_.push_back(task);
  return task;
}

size_t TaskGraph::define(size_t at, const std::string& name,
                         const std::optional<Command>& command) {
  const size_t task = entry(at, name);
  defined_.insert(task);
  std::erase(pending_, task);
  set_command(task, command, name);
  return task;
}

void TaskGraph::add_arc(size_t later, size_t earlier, Firmness firmness) {
  if (later != earlier) arcs_[later].push_back({earlier, firmness});
}

void TaskGraph::follow_links() {
  while (!pending_.empty() || !pending_links_.empty()) {
    if (pending_.empty()) {
      for (const auto& [task, link] : std::exchange(pending_links_, {})) follow(task, link);
      continue;
    }
    const size_t task = pending_.back();
    pending_.pop_back();
    const size_t at = tasks[task].project;
    const std::string name = tasks[task].name;
    const OwnTask& own = found(at, name);
    if (own.command && !own.endless_by.empty()) {
      throw Error(
          fmt::format("{} says that '{}' of {} never ends, and testwake runs only tasks "
                      "that do. Start it with its own tool",
                      own.endless_by, name, catalog.project(at).name));
    }
    set_command(task, own.command, name);
    tasks[task].cacheable = own.cacheable;
    if (!own.after) continue;
    for (const auto& link : *own.after) follow(task, link);
  }
}

void TaskGraph::set_command(size_t task, const std::optional<Command>& command,
                            const std::string& name) {
  tasks[task].command = command;
  if (command) tasks[task].outputs = catalog.outputs(tasks[task].project, name);
}

void TaskGraph::follow(size_t task, const TaskLink& link) {
  const size_t at = tasks[task].project;
  if (link.whose == TaskLink::Whose::Own) return follow_to(task, at, link, Firmness::SameProject);
  for (const auto& folder : link.folders) {
    const auto other = catalog.owner_of(folder);
    if (!other) continue;
    follow_to(task, *other, link, Firmness::Declared);
    named_links_.emplace(at, *other);
  }
  if (link.whose != TaskLink::Whose::Dependencies) return;
  const Project& project = catalog.project(at);
  // A root that is no project has no edges, and may use any project below it.
  for (size_t other = 0; catalog.is_added(at) && other < catalog.size(); ++other) {
    if (other != at && path::within(folder_of(other), project.path))
      follow_to(task, other, link, Firmness::Incidental);
  }
  for (const auto& edge : project.edges) {
    // A source file that loads a root's settings does not wait for all that the root does.
    if (!edge.declared && path::within(project.path, folder_of(edge.project))) continue;
    if (link.edges == TaskLink::Edges::Declared && (!edge.declared || is_inherited(project, edge)))
      continue;
    if (link.edges != TaskLink::Edges::All && edge.test_only && !edge.declared) continue;
    follow_to(task, edge.project, link, firmness_of(project, edge));
  }
}

void TaskGraph::follow_to(size_t task, size_t at, const TaskLink& link, Firmness firmness) {
  const bool is_pattern = text::has(link.name, "*");
  for (const auto& name : is_pattern ? catalog.names(at) : Strings{link.name}) {
    if (is_pattern && !wildcard_matches(link.name, name)) continue;
    if (link.only_if_present && link.whose != TaskLink::Whose::Dependencies && !has(at, name))
      continue;
    const size_t earlier = need(at, name);
    add_arc(task, earlier, firmness);
    // A dependency that lacks the task, and has no order for it, stands for its own.
    const bool passes_on =
        link.whose == TaskLink::Whose::Dependencies && !has(at, name) && !found(at, name).after;
    if (passes_on && passing_on_.insert(earlier).second)
      pending_links_.emplace_back(earlier, TaskLink{link.whose, name, {}, link.edges});
  }
}

std::vector<size_t> TaskGraph::without_groups(std::vector<size_t> pending) {
  std::vector<size_t> working;
  for (std::set<size_t> seen; !pending.empty();) {
    const size_t task = pending.back();
    pending.pop_back();
    if (!seen.insert(task).second) continue;
    if (tasks[task].command || tasks[task].name == kTestTask) {
      working.push_back(task);
      continue;
    }
    for (const auto& [earlier, firmness] : arcs_[task]) {
      if (firmness != Firmness::SameProject || has(tasks[earlier].project, tasks[earlier].name))
        pending.push_back(earlier);
    }
  }
  return working;
}

std::vector<Task> TaskGraph::finish(Workspace& workspace) && {
  std::vector<Task> ordered = in_order(std::move(tasks), arcs_);
  adopt_tasks(catalog, named_links_, ordered, workspace);
  return ordered;
}

}  // namespace testwake::graph
