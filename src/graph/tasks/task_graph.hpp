// Tasks, each with all that it comes after.
#pragma once

#include <set>

#include "adoption.hpp"
#include "catalog.hpp"
#include "order.hpp"

namespace testwake::graph {

Firmness firmness_of(const Project& project, const Edge& edge);

// Tasks go by their positions here, and projects by theirs in the catalog.
class TaskGraph {
 public:
  explicit TaskGraph(const TaskCatalog& known) : catalog(known) {}

  const OwnTask& found(size_t at, const std::string& name);
  bool has(size_t at, const std::string& name);
  // The project's task, as its own files define and order it.
  size_t need(size_t at, const std::string& name);
  // A task with this command, and only the order that it is then given.
  size_t define(size_t at, const std::string& name, const std::optional<Command>& command);
  void add_arc(size_t later, size_t earlier, Firmness firmness);
  void follow(size_t task, const TaskLink& link);
  // Completes the tasks that are needed so far.
  void follow_links();
  // A group gives way to the tasks that it comes after.
  std::vector<size_t> without_groups(std::vector<size_t> pending);
  std::vector<Task> finish(Workspace& workspace) &&;

  const RepoPath& folder_of(size_t at) const { return catalog.project(at).path; }

  const TaskCatalog& catalog;
  std::vector<Task> tasks;

 private:
  using Key = std::pair<size_t, std::string>;

  bool is_group(const std::string& name);
  size_t entry(size_t at, const std::string& name);
  void set_command(size_t task, const std::optional<Command>& command, const std::string& name);
  void follow_to(size_t task, size_t at, const TaskLink& link, Firmness firmness);

  std::map<Key, OwnTask> found_;
  std::map<std::string, bool> groups_;
  std::map<Key, size_t> entries_;
  // One list for each task.
  std::vector<std::vector<TaskArc>> arcs_;
  std::set<size_t> defined_;
  std::vector<size_t> pending_;
  std::set<size_t> passing_on_;
  std::vector<std::pair<size_t, TaskLink>> pending_links_;
  NamedLinks named_links_;
};

}  // namespace testwake::graph
