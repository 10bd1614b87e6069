// The commands that run a Python package's tests, by convention.
#pragma once

#include <string>
#include <vector>

#include "test_files.hpp"

namespace testwake::tools::python {

// A pattern for a command that runs Python tests.
inline constexpr std::string_view kTestSigns =
    R"((?:^|[\s/"';&(])(?:py\.?test|unittest|nosetests|nose2|trial|stestr|behave|tox|nox)"
    R"(|runtests\.py|-m doctest|(?:manage\.py|setup\.py|django|django-admin) test)"
    R"(|(?:hatch|pdm|pipenv|poe)(?: run)? test\S*)(?:[\s"';&)]|$))";

struct Suite {
  const Distribution& package;
  // The workspace that lists the package, else the package itself.
  const Distribution& root;
  // The nearest folder from the package up that configures pytest, else the package.
  const Distribution& settings;
  Files files;
  // The projects inside it that run their own tests.
  std::vector<RepoPath> nested;
  // pytest also collects files such as doctests.
  bool has_other_tests = false;
  // Where the runner starts, if not in the package's folder.
  std::optional<RepoPath> home;
};

// The workspace that lists the package, else the package itself.
Distribution workspace_of(const FileTree& tree, const Distribution& package);
// "uv", "poetry", "pdm", "pipenv", or empty. A lockfile says more than a table of settings.
std::string manager_of(const FileTree& tree, const Distribution& root);
// The line for a PDM, Pipenv or Hatch test script, or empty.
std::string own_script(const Distribution& package, std::string_view manager);
std::string pytest_program(const Suite& suite, const std::string& manager);

// Gives the package its commands, and notes the files that its own settings leave out.
void add_tests(const FileTree& tree, const Suite& suite, Package& package);
// Notes that nothing runs these files of the suite. Those without tests, such as helpers, do not
// count.
void add_unrun(const FileTree& tree, const Suite& suite, Files files, const Origin& origin,
               Package& package);
// Takes the place of all that the package's convention gave it.
void set_tests(Package& package, std::vector<Command> tests);

}  // namespace testwake::tools::python
