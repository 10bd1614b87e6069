// An environment's commands as a shell line, for running them without tox.
#pragma once

#include "../distribution.hpp"
#include "environment.hpp"

namespace testwake::tools::python::tox {

// What stands for the marks in an environment's words.
struct Site {
  std::string root;
  std::string scratch;
  Strings arguments;
  // The words that start a program in a package manager's environment, such as `uv run`.
  Strings launcher;

  std::string fill_in(std::string_view word) const;
};

// Empty if no manager can be told to provide what the environment requires.
Strings launcher_for(const FileTree& tree, const Distribution& package, const Distribution& root,
                     const TestEnvironment& environment);
// Steps that install are left out.
std::string direct_line(const TestEnvironment& environment, const Site& site);
// The line for an environment that is one call of pytest in the folder of its settings, and is the
// same on every machine.
std::optional<std::string> plain_line(const Config& config, const TestEnvironment& environment,
                                      const Strings& launcher);

}  // namespace testwake::tools::python::tox
