// What one of tox's environments installs and runs.
#pragma once

#include "../requirements.hpp"
#include "config.hpp"
#include "testwake/base/environment.hpp"

namespace testwake::tools::python::tox {

// Marks in words and values, for what only a run can fill in: the folder of the settings, a scratch
// folder, and the place of the user's arguments.
inline constexpr std::string_view kRoot = "\x01";
inline constexpr std::string_view kScratch = "\x02";
inline constexpr std::string_view kArguments = "\x03";

struct Step {
  Strings words;
  // tox ignores its exit code.
  bool may_fail = false;

  bool installs() const;
  // It starts a known test runner, or a script whose name says that it tests.
  bool runs_tests() const;
  bool takes_arguments() const;
};

struct TestEnvironment {
  // `outside` answers `{env:NAME}`.
  static TestEnvironment read(const FileTree& tree, const Config& config, const std::string& name,
                              const Environment& outside = {});

  std::string name;
  Origin origin;
  // `commands_pre` and `commands`, then `commands_post`, which run after a failure too.
  std::vector<Step> steps;
  std::vector<Step> last_steps;
  std::map<std::string, std::string> variables;
  RepoPath folder;
  // What `{posargs}` gives without arguments.
  Strings default_arguments;

  // `deps`, and what a step passes to pip.
  Strings requirements;
  Strings extras;
  Strings groups;
  bool installs_package = false;

  // Its steps, folder and variables are all known, so they can run without tox.
  bool is_certain = true;
  // They depend on a variable from outside.
  bool varies = false;
  // It is for another platform, or its failure does not count.
  bool is_off = false;
  // It names its interpreter, whatever its factors say.
  bool has_own_python = false;
  // A step starts a program from outside the environment, such as docker.
  bool uses_external = false;

  bool runs_tests() const;
  bool takes_arguments() const;
  // `requirements`, with the files that they name.
  bool has_test_name() const;
  Requirements read_requirements(const FileTree& tree) const;
};

// The path that a word of a step means, if it is inside the repository.
std::optional<RepoPath> place_of(const FileTree& tree, const Config& config, std::string_view from,
                                 std::string_view word);

}  // namespace testwake::tools::python::tox
