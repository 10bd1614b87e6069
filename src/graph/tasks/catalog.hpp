// One project's task of one name, from the registry and the toolchains' files together.
#pragma once

#include <map>
#include <optional>

#include "testwake/graph/tasks.hpp"

namespace testwake::graph {

class TaskCatalog {
 public:
  // All three must outlive it.
  TaskCatalog(const Workspace& workspace, const Registry& registry, const TaskSources& sources);

  // The workspace's projects, and then a project for each root that is none.
  size_t size() const { return projects_.size(); }
  const Project& project(size_t at) const { return *projects_[at]; }
  bool is_added(size_t at) const { return at >= projects_.size() - added_.size(); }
  // The project that has the folder's own tasks. Others at its path have only the registry's.
  std::optional<size_t> owner_of(const RepoPath& folder) const;

  const RegistryTask* table(const std::string& name) const;
  // The registry says which projects have the task, or what it runs.
  bool is_declared(const std::string& name) const;
  // By `build = false`.
  bool is_turned_off(size_t at, const std::string& name) const;
  // By project: whether the table gives it the task.
  const std::vector<bool>& scope_of(const RegistryTask& task) const;
  OwnTask find(size_t at, const std::string& name) const;
  std::optional<Strings> outputs(size_t at, const std::string& name) const;
  // With a step for what another toolchain has under the same name.
  std::optional<RootScript> root_script(size_t at, const std::string& name) const;

  Strings names(size_t at) const;
  // Sorted.
  Strings all_names() const;
  // Throws the Error for a name that stands for no task.
  [[noreturn]] void reject(const std::string& name) const;

 private:
  OwnTask own_task(size_t at, const std::string& name) const;
  // The commands of later sources, if the folder holds projects that `first` is not about.
  std::vector<Command> commands_beside(size_t first, size_t at, const std::string& name) const;
  TaskLink link_of(const Written& written) const;

  const Registry& registry_;
  const TaskSources& sources_;
  std::vector<Project> added_;
  std::vector<const Project*> projects_;
  std::map<RepoPath, size_t> owners_;
  mutable std::map<std::string, std::vector<bool>> scopes_;
  mutable std::optional<Strings> all_names_;
};

}  // namespace testwake::graph
