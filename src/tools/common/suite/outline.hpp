// What can be told of a command without being able to read it as steps. Each answer that saves time
// rests on a list, and what is not on the list takes the way that runs more.
#pragma once

#include "step_source.hpp"

namespace testwake::tools {

class Outline {
 public:
  // Follows the scripts, targets and script files that the command may start.
  Outline(const FileTree& tree, const StepSources& sources, const Command& command);

  // Every command is known to write nothing that another reads, as a linter does.
  bool only_checks() const;
  // The same, or to compile each project from its own sources and its dependencies'.
  bool only_compiles() const;
  // The same, or to be a test runner, of which there is at least one.
  bool only_tests() const;
  bool has_runner() const;
  // Every command but the checks runs in this folder, and names no path above it.
  bool stays_in(const RepoPath& folder) const;
  // A command's name says that it builds, and it runs in this folder.
  bool builds(const RepoPath& folder) const;
  // It names an integration or end-to-end test, which has no use for what other tests leave.
  bool is_separate_test() const;
  // A script, a target or a file that it starts has a test's name.
  bool is_named_as_test() const { return is_named_as_test_; }
  // A runner is given a file or a folder below the one that it runs in.
  bool names_a_part() const;

  // Whether it may run the tests of packages of this type, in or below one of the folders.
  bool may_test(std::string_view type, const std::vector<RepoPath>& folders) const;
  // Whether each argument of the other command is among its own words.
  bool has_arguments_of(const Command& other) const;
  // Whether it starts each command that the other starts. With `loosely`, each program will do.
  bool includes(const Outline& other, bool loosely) const;
  // Each command has this name among its arguments, as one that starts a task of that name does.
  bool only_names(const std::string& task) const;
  bool is_a_script() const { return is_a_script_; }

 private:
  struct Call {
    RepoPath folder;
    Strings words;
    std::string text;
  };

  void add_files(const Call& call, size_t depth);

  const FileTree& tree_;
  // The commands that start no further script or target.
  std::vector<Call> calls_;
  // The scripts and recipes on the way, and the script files that the calls name.
  std::string scripts_;
  std::string files_;
  std::vector<RepoPath> seen_files_;
  bool is_named_as_test_ = false;
  bool is_a_script_ = false;
};

// As `test`, `test:unit` and `e2e` are, and `test:types` and `pretest` are not.
bool is_test_name(std::string_view name);

// The package's later commands that start the same program as its first, as Cargo's run with all
// features does. Only a command with their arguments stands for them.
std::vector<UnrunTests> further_runs(const Package& package);

}  // namespace testwake::tools
