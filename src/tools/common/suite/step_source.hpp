// What a tool that has scripts or targets knows of the commands that start them.
#pragma once

#include <memory>

#include "script_line.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools {

// How a folder's own files say that it is tested.
struct SuiteEntry {
  // They run one after another.
  Strings scripts;
  // It is how the packages below are tested too, and no mere addition to their own tests.
  bool is_whole_suite = true;
  // The folder holds no code of its own, so it is a project only if it is left with tests.
  bool is_only_a_root = false;
};

// A command that does nothing but start scripts or targets.
struct Expansion {
  // Theirs, if it starts just one as it is.
  std::string name;
  // What they run. Nothing if that is not certain.
  std::optional<ScriptLines> lines;
  // The folder that its name says it is about, as that of `make test/api` does.
  std::optional<RepoPath> home;
  // The same call from the folder that it changes to.
  std::optional<ScriptLine> in_own_folder;
};

// A script or a recipe, as it is written.
struct ScriptText {
  RepoPath folder;
  std::string text;
};

class StepSource {
 public:
  virtual ~StepSource() = default;

  // The type of the packages whose files it reads.
  virtual std::string_view type() const = 0;
  virtual std::optional<SuiteEntry> suite_of(const RepoPath& folder) const = 0;
  // Whether the root's suite is meant to be all that tests the package.
  virtual bool speaks_for(const RepoPath& /*root*/, const Package& /*package*/) const {
    return true;
  }

  virtual std::optional<Expansion> expand(const ScriptLine& line) const = 0;
  // All that a command may start in its own tool's files, however little is certain.
  virtual std::vector<ScriptText> started_by(const RepoPath& folder,
                                             const Strings& words) const = 0;
  // Nothing unless it is certain which tasks of which members the line starts.
  virtual std::optional<RootScript::Step> fan_out(const ScriptLine& /*line*/) const {
    return std::nullopt;
  }
  // The command of a task that a fan-out names, made to end by itself. Nothing if there is none.
  virtual std::optional<Command> task_of(const RepoPath& /*folder*/,
                                         const std::string& /*name*/) const {
    return std::nullopt;
  }
  // For a line whose host it is.
  virtual Command command_of(const ScriptLine& line) const { return line.bare_command(); }
};

using StepSources = std::vector<const StepSource*>;

}  // namespace testwake::tools
