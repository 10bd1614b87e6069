// What a toolchain's own files say about tasks, in terms that name no tool.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "testwake/model/command.hpp"

namespace testwake {

// Tasks that another comes after.
struct TaskLink {
  enum class Whose : std::uint8_t { Own, Dependencies, Folders };
  // Which edges lead to dependencies: those of the project's own manifest and the registry, those
  // and what its sources import, or also what its tests import.
  enum class Edges : std::uint8_t { Declared, Imported, All };

  Whose whose = Whose::Own;
  // It may hold `*`.
  std::string name;
  std::vector<RepoPath> folders;
  Edges edges = Edges::Imported;
  // A project that is named and lacks the task does not pass on that task's order.
  bool only_if_present = false;
};

// One folder's task. A folder that lacks the task has no command, and may still have an order.
struct OwnTask {
  std::optional<Command> command;
  // Nothing if no file gives an order.
  std::optional<std::vector<TaskLink>> after;
  bool cacheable = true;
  // The file which says that it never ends, as a development server does not.
  RepoPath endless_by;
};

// A root's script that hands work on to the members of its workspace.
struct RootScript {
  // Either a command of the root's own, or tasks of members.
  struct Step {
    enum class Role : std::uint8_t {
      // It may read anything, and make anything that a later step reads.
      Prepares,
      // What it makes for a project comes from that project and its dependencies.
      Compiles,
      // It makes nothing that another step reads.
      Checks,
      // It stands for the tests of `folders`.
      Tests,
    };

    std::optional<Command> command;
    Strings names;
    std::vector<RepoPath> folders;
    // Those of the names that it starts in the root too.
    Strings root_names;
    // It starts `testwake run`, so the names mean what they do on the command line.
    bool is_request = false;
    // `folders` are not simply all the members.
    bool is_filtered = false;
    // Each member's task follows those of its dependencies.
    bool in_dependency_order = false;
    // Its program gives each task the order that its settings declare.
    bool has_task_order = false;
    // It is one command with the step before it, so neither comes after the other.
    bool joins_previous = false;
    // It asks for one member at a time.
    bool is_serial = false;
    // For a command: the script or target that it starts, if it does nothing else.
    std::string name;
    Role role = Role::Prepares;
    // Those of `folders` whose command builds something, which their dependents may read.
    std::vector<RepoPath> makers;
    // Each takes the place of its folder's own command, as where the step adds arguments.
    std::vector<Command> commands;
  };

  // Those whose tasks of this name run only as the steps say.
  std::vector<RepoPath> members;
  std::vector<Step> steps;
};

// How a root says that everything below it is tested.
struct Suite {
  RepoPath root;
  RootScript script;
};

class TaskSource {
 public:
  virtual ~TaskSource() = default;

  // The type of project that its tasks are about; empty if they may be about any.
  virtual std::string_view type() const { return ""; }
  // Folders whose tasks count though they may be no projects. The workspace's root always does.
  virtual std::vector<RepoPath> roots() const { return {}; }
  virtual Strings names(const RepoPath& folder) const = 0;
  // Throws Error for a file that cannot be read.
  virtual OwnTask find(const RepoPath& folder, const std::string& name) const = 0;
  // Nothing unless the folder's task of this name hands work on.
  virtual std::optional<RootScript> root_script(const RepoPath& /*folder*/,
                                                const std::string& /*name*/) const {
    return std::nullopt;
  }
};

// Where two have a task of one name in one folder, the earlier one's counts.
using TaskSources = std::vector<std::unique_ptr<TaskSource>>;

}  // namespace testwake
