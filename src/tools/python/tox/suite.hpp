// Which of tox's environments make up the suite for one Python, and what each of them tests.
#pragma once

#include "environment.hpp"

namespace testwake::tools::python::tox {

// Without it, tox 3 passes when it finds no interpreter. It also tells testwake's own commands
// from the registry's, which are never run without tox.
inline constexpr std::string_view kStrictOption = "--skip-missing-interpreters=false";

// What an environment tests, whatever its interpreter and its versions of packages.
struct Target {
  static Target of(const FileTree& tree, const Config& config, const TestEnvironment& environment);

  std::vector<RepoPath> places;
  // They were given to the runner. Otherwise there is one, the folder that it starts in.
  bool has_named_places = false;
  // The runners, and their options and variables that may change which tests run, or how.
  Strings manner;
  // The same without the variables.
  Strings calls;
  // The other commands that can fail it, sorted.
  Strings checks;

  bool runs_pytest() const { return contains(manner, "pytest"); }
  // Django's runner counts.
  bool runs_unittest() const;
  bool holds(std::string_view file) const;
  bool has_checks_of(const Target& other) const;
  bool covers(const Target& other) const;
};

// The environments that differ only in their interpreter.
struct Family {
  // With `py` for the interpreter.
  std::string name;
  TestEnvironment environment;
  Target target;
  size_t interpreters = 0;
  // Else it tests something that the suite does not, and the summary says so.
  bool is_in_suite = false;

  // It is a benchmark, or starts a program such as docker.
  bool needs_more() const;
  // As the suite runs it, and as a person would.
  Command command(const Config& config) const;
  Command task(const Config& config) const;
};

// The families that run tests, without those that only repeat others.
std::vector<Family> test_families(const FileTree& tree, const Config& config);

// The environment that stands for a family under an interpreter such as `py311`.
TestEnvironment member_for(const FileTree& tree, const Config& config, const std::string& family,
                           const std::string& interpreter, const Environment& outside);

}  // namespace testwake::tools::python::tox
