// What a command comes down to, in a form in which two ways of writing it can be compared.
#pragma once

#include <vector>

#include "testwake/model/command.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

struct RunnerStart {
  // A known runner's name. For a script or a target whose text does not show one, its call.
  std::string name;
  bool is_known = false;
  RepoPath folder;
  // The options with which a runner runs tests that it otherwise leaves out. Sorted.
  Strings widening;
  // The files and folders that it is given.
  std::vector<RepoPath> places;
  // The words of the calls that lead to it, which name scripts and targets.
  Strings tasks;
  // If it hands tasks on to members: their names.
  Strings members_tasks;

  // Whether the other run has no test that this one lacks, as far as can be told.
  bool includes(const RunnerStart& other) const;
};

// One simple command, as written, and the folder that it runs in.
std::vector<Command> simple_commands(const std::string& script, const RepoPath& folder);
std::vector<RunnerStart> runner_starts_of(const FileTree& tree, const Command& command);
// Such as "test:e2e", and not "test:watch".
bool names_tests(std::string_view task);

}  // namespace testwake::tools
