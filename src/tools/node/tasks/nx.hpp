// The projects and targets of an Nx workspace.
#pragma once

#include "../members.hpp"
#include "testwake/model/task_source.hpp"

namespace testwake::tools::node {

struct NxProject {
  RepoPath folder;
  // The folder of its nx.json.
  RepoPath root;
  std::string name;
  // The name is written down, and not derived from the folder's.
  bool is_named = false;
  RepoPath file;
  Strings tags;
  Strings implicit_dependencies;
  // From its scripts, package.json's `nx` and project.json, without nx.json's defaults.
  Node targets = Node::map();
};

class Nx {
 public:
  // Both must outlive it. Throws Error for a broken file.
  Nx(const FileTree& tree, const Members& members);

  const std::map<RepoPath, NxProject>& projects() const { return projects_; }
  bool is_root(const RepoPath& folder) const { return settings_.contains(folder); }
  // The projects of one root that patterns such as "api", "tag:x" and "!apps/*" take.
  std::vector<RepoPath> matching(const RepoPath& root, const Strings& patterns) const;
  Strings names(const RepoPath& folder) const;
  // Nothing unless the folder is a project.
  std::optional<OwnTask> find(const RepoPath& folder, const std::string& name) const;
  // The target with its defaults. Null if the project does not declare it.
  Node target(const NxProject& project, const std::string& name) const;
  // Its `dependsOn`, which the defaults give even to a project that lacks the target.
  std::optional<std::vector<TaskLink>> links(const NxProject& project,
                                             const std::string& name) const;

 private:
  void add_project(const RepoPath& folder, const RepoPath& root);
  Node with_defaults(const NxProject& project, const std::string& name, const Node& own) const;
  TaskLink link_of(const NxProject& project, const Node& entry) const;
  // Whether a plugin may add the target, which only Nx can tell.
  bool may_be_inferred(const NxProject& project, const std::string& name) const;
  bool is_cacheable(const NxProject& project, const std::string& name, const Node& target) const;
  bool is_continuous(const NxProject& project, const TaskLink& link) const;

  const FileTree& tree_;
  const Members& members_;
  // nx.json, by its folder.
  std::map<RepoPath, Manifest> settings_;
  // By the same: the names of the targets that its plugins may add.
  std::map<RepoPath, Strings> inferred_;
  std::map<RepoPath, NxProject> projects_;
};

// The command of a run-commands, run-script or noop target. Nothing if only Nx can run it as meant.
std::optional<Command> direct_command(const FileTree& tree, const Members& members,
                                      const NxProject& project, const Node& target);

struct NxCall {
  // The project may turn out to lack the target, which is then no failure.
  bool is_optional = false;
  // Nx runs what the target depends on.
  bool with_dependencies = false;
};
Command command_through_nx(const FileTree& tree, const Members& members, const NxProject& project,
                           const std::string& name, NxCall call);

}  // namespace testwake::tools::node
