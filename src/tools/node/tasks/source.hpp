// Package scripts and Nx targets, as tasks and as the steps of a root's script.
#pragma once

#include "../../common/suite/step_source.hpp"
#include "fan_out.hpp"
#include "nx.hpp"
#include "turbo.hpp"

namespace testwake::tools::node {

class NodeTasks : public TaskSource, public StepSource {
 public:
  // Throws Error for a broken nx.json or project.json.
  NodeTasks(const FileTree& tree, Members members)
      : tree_(tree), members_(std::move(members)), turbo_(tree, members_), nx_(tree, members_) {}

  std::string_view type() const override { return "node"; }

  std::vector<RepoPath> roots() const override;
  Strings names(const RepoPath& folder) const override;
  OwnTask find(const RepoPath& folder, const std::string& name) const override;
  std::optional<RootScript> root_script(const RepoPath& folder,
                                        const std::string& name) const override;

  std::optional<SuiteEntry> suite_of(const RepoPath& folder) const override;
  bool speaks_for(const RepoPath& root, const Package& package) const override;
  std::optional<Expansion> expand(const ScriptLine& line) const override;
  std::vector<ScriptText> started_by(const RepoPath& folder, const Strings& words) const override;
  std::optional<RootScript::Step> fan_out(const ScriptLine& line) const override;
  std::optional<Command> task_of(const RepoPath& folder, const std::string& name) const override;
  Command command_of(const ScriptLine& line) const override;

  const Members& members() const { return members_; }
  const Turbo& turbo() const { return turbo_; }
  const Nx& nx() const { return nx_; }
  // The commands that the script comes down to, with its `pre` and `post` scripts.
  Strings commands_in(const Member& member, const std::string& name) const;
  bool hands_work_on(const Member& root, const std::string& name) const;

 private:
  // The scripts of one package that a command does nothing but start.
  struct ScriptCall {
    const Member* member = nullptr;
    RepoPath folder;
    Strings names;
    Strings arguments;
    bool is_certain = false;
  };

  const Node& scripts_in(const RepoPath& folder) const;
  bool is_root(const RepoPath& folder) const;
  bool calls_testwake(const Member& member, const std::string& name) const;
  std::vector<RepoPath> members_of(const RepoPath& root) const;
  std::optional<ScriptCall> script_call(const RepoPath& folder, Strings words) const;
  std::optional<RepoPath> root_above(const RepoPath& folder) const;
  std::optional<std::vector<RepoPath>> folders_of(const RepoPath& root, const RepoPath& from,
                                                  FanOut fan_out) const;
  bool add_commands(const ScriptLine& line, const FanOut& fan_out, RootScript::Step& step) const;

  const FileTree& tree_;
  Members members_;
  Turbo turbo_;
  Nx nx_;
};

}  // namespace testwake::tools::node
