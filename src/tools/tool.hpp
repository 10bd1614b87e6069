// All that testwake knows of one toolchain. Each has a folder here, and a row in table.cpp.
// Every member of Tool is optional. docs/development/toolchains.md says how to add one.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"
#include "testwake/model/task_source.hpp"
#include "testwake/tools/blame.hpp"
#include "testwake/tools/cases.hpp"
#include "testwake/tools/programs.hpp"
#include "testwake/tools/reads.hpp"
#include "testwake/tools/units.hpp"

namespace testwake::tools {

class Lock;
class ShimContext;
class StepSource;
class Survey;
struct Call;
struct Forwarding;
struct Source;

// By position among all packages: the commands that are its part of one run.
using RunParts = std::map<size_t, std::vector<Command>>;

// Packages, from manifests.
struct Ecosystem {
  // The first is Package::type; the rest are other spellings.
  Names names;
  // The file names that Survey collects for it. "*.ext" stands for any with that extension.
  Names markers;
  std::vector<Package> (*discover)(const Survey&) = nullptr;
  std::string (*default_test)(const FileTree&, const RepoPath& folder) = nullptr;
  // The spellings that name a program, each with the test command that asks for that program.
  std::vector<std::pair<std::string_view, std::string_view>> tests_by_spelling;
  // Its manifests name their own test command, which wins over a task runner's.
  bool has_scripts = false;
  // A pattern which shows that a recipe or a script runs tests of this type.
  std::string_view test_signs;
  // Divides one command of a root's suite among the packages that it tests, which may gain links.
  // Nothing, with no package changed, unless the parts are certain to do what the command does.
  std::optional<RunParts> (*split_run)(const FileTree&, const Command&,
                                       std::vector<Package>&) = nullptr;
};

// A program whose `test` task can replace the command of any ecosystem.
struct TaskRunner {
  // The line that runs the folder's `test` task, if it has one.
  std::optional<std::string> (*test_line)(const FileTree&, const RepoPath& folder) = nullptr;
};

// What `testwake run` finds.
struct Tasks {
  // The tree outlives the source.
  std::unique_ptr<TaskSource> (*open)(const FileTree&) = nullptr;
  // Adds the packages and links that matter only to tasks.
  void (*add_packages)(const FileTree&, std::vector<Package>&) = nullptr;
  // For reading a root's suite.
  std::unique_ptr<StepSource> (*open_steps)(const FileTree&) = nullptr;
};

struct LockFormat {
  // The file's name. With `subfolder`, just how the name ends.
  std::string_view name;
  // Throws Error for whatever it does not understand.
  Lock (*read)(const Source&);
  std::string_view subfolder = {};
};

struct Lockfiles {
  std::vector<LockFormat> formats;
  // The installed packages that an import may use. By default, the one of the same name.
  std::vector<Import> (*packages_imported)(const Import&) = nullptr;
  // A project may load one that is not in a folder above it.
  bool are_loaded_by_path = false;
};

// How a test runner says which members of a batch failed.
struct Runner {
  // Batch::runner.
  std::string_view name;
  // Both may throw Error for a report that cannot be read. Without a report, `cases` is null.
  Blame (*blame)(const Invocation&);
  std::vector<FoundCase> (*cases)(const std::string& report, const std::string& folder) = nullptr;
  // The arguments that ask for a report in `file`, which lies in a scratch folder. May throw Error.
  Strings (*ask_for_report)(const std::string& file) = nullptr;
  // A pattern for an argument of the user's that sends the report elsewhere.
  std::string_view redirects_report;
  // Whether the command, which ends in `words`, starts this runner and can be asked for a report
  // without displacing one of the project's own.
  bool (*may_ask)(const CallSite&, const Command&, const std::string& words) = nullptr;
  std::optional<int> no_tests_code;
  // The arguments with which it only prints the test files that it finds. `file` is as above.
  Strings (*ask_for_list)(const std::string& file) = nullptr;
  // Testing a member tests what it depends on first.
  bool tests_dependencies = false;
  // Each process that runs a member's tests shows whose they are.
  bool marks_test_processes = false;
  Companions companions;
  CaseOwners (*case_owners)(const Workspace&, const FileTree&,
                            const std::vector<size_t>& members) = nullptr;
};

// Takes each line of a log, and adds the test cases that it finds to a list.
using LogReader = std::function<void(std::string_view line)>;

// How a runner is made to run a part of a project's tests. docs/development/adapters.md has the
// contract.
struct Adapter {
  std::string_view name;
  // A pattern that shows, in a command or in what it starts, that this runner may run.
  std::string_view signs;
  // Makes the runner load a plug-in from the job's folder.
  void (*join)(const std::string& folder, process::ShellRun& run) = nullptr;
  // A program in whose place testwake goes first on PATH, and what it then does. The arguments
  // start with the program's name, and it gives the exit code.
  std::string_view program;
  int (*run_as_shim)(ShimContext& shim, const Strings& arguments) = nullptr;
  // A unit is the same in each of a project's commands, so one record can stand for them all.
  bool joins_runs = false;
  // Set for a runner that is never split: why not.
  std::string_view unsupported_reason;
  // Unpacks a program that prints outlines into the folder, and gives its command. Empty if
  // `reader` is not its interpreter.
  Strings (*outliner)(const std::string& reader, const std::string& folder) = nullptr;
};

// Where to look for the commands that a command starts.
struct Scripts {
  struct TaskFiles {
    Names programs;
    Names files;
  };

  Names extensions;
  std::vector<TaskFiles> task_files;
  // The scripts in manifests that a command names. `folders` are absolute, and the nearest is
  // first.
  Strings (*named_by)(const Strings& words, const Strings& folders) = nullptr;
  // If `words` start a script, the command that it ends in, with their arguments.
  std::optional<std::string> (*last_command_of)(const CallSite&, const RepoPath& folder,
                                                const std::string& words) = nullptr;
};

// Changes to a command before it starts.
struct Launching {
  // Settles what discovery has to leave open, since it depends on the machine.
  void (*adapt_to_machine)(const FileTree&, const RepoPath& folder, process::ShellRun&,
                           const ScratchPaths&) = nullptr;
  // The next two apply only to a workspace that uses the tool.
  bool (*is_used_in)(const FileTree&) = nullptr;
  void (*prepare_environment)(Environment&) = nullptr;
  void (*prepare_run)(process::ShellRun&, const ScratchPaths&) = nullptr;
  // Programs that keep the arguments before `--` for themselves.
  Names needs_dashes;
  // For a program that starts other commands, as a task runner does: what it does with arguments.
  std::optional<Forwarding> (*forwarding)(const Call&) = nullptr;
  std::string (*why_untraceable)(const std::string& line) = nullptr;
  // For a test command that may pass without running a test; null for any other.
  PassCheck (*pass_check)(const std::string& line) = nullptr;
};

// How its source files are told by name. The patterns are regular expressions.
struct Sources {
  // Only of languages whose imports src/sources follows.
  Names extensions;
  // A pattern for the path of a file that a runner takes for a unit.
  std::string_view test_files;
  // The unit is the file's folder instead.
  bool tests_by_folder = false;
  // The manifest of a package that a traced compiler works on.
  std::string_view compiled_manifest;
};

// What the manifests of a batch's members resolve together, so that no single file gives it.
struct JointResolution {
  // Stands as Resolution::file.
  std::string_view name;
  void (*add)(Workspace&, const FileTree&) = nullptr;
  // The projects whose resolution the file may change.
  std::vector<size_t> (*projects_touched_by)(const Workspace&, const RepoPath& file) = nullptr;
};

struct Uninstalled {
  Strings packages;
  // What installs them.
  Command command;
};

// What a project's key takes from the machine.
struct InstallRules {
  // The programs that a project of its type is taken to use, whatever its command says.
  Strings toolchain;
  // A project of another type uses its packages too, if it runs this program.
  std::string_view program;
  // What is installed in a folder at or above the project's.
  Disk::Look packages_beside = nullptr;
  // What is installed in one of Answer::package_folders. Empty for another tool's folder.
  Disk::Look packages_in = nullptr;
  // One that git ignores still decides what is built.
  Names lockfiles;
  // For `doctor`: what a project of its type declares and is not installed, if anything.
  // `package_folders` are those of the interpreters that its commands start.
  std::optional<Uninstalled> (*uninstalled)(const Disk&, const Project&,
                                            const Strings& package_folders) = nullptr;
};

struct Tool {
  Ecosystem ecosystem;
  TaskRunner task_runner;
  Tasks tasks;
  Lockfiles lockfiles;
  std::vector<Runner> runners;
  LogReader (*log_reader)(std::vector<FoundCase>& found) = nullptr;
  std::vector<Adapter> adapters;
  Scripts scripts;
  Launching launching;
  // The folders in which it leaves TEST-*.xml files for the project in this absolute folder.
  Strings (*result_folders)(const std::string& home) = nullptr;
  Sources sources;
  JointResolution joint_resolution;
  ReadRules reads;
  ProgramRules programs;
  InstallRules installation;

  // Package::type; empty if it finds no packages.
  std::string_view type() const { return ecosystem.names.empty() ? "" : ecosystem.names.front(); }
};

// Where two tools have packages in one folder, the earlier one's come first.
const std::vector<Tool>& all_tools();

}  // namespace testwake::tools
