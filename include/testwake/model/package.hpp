// What one ecosystem's manifest says about one folder. Projects are assembled from these.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testwake/model/workspace.hpp"

namespace testwake {

// A dependency on the package, or else the files, at a path.
struct Link {
  RepoPath target;
  Origin origin;
  // A dev dependency that feeds no build step.
  bool test_only = false;
  // It uses the dependency's test files too.
  bool uses_tests = false;
};

// What a root's suite runs as one package's tests.
struct SuitePart {
  RepoPath root;
  std::vector<Command> tests;
  // As in Project.
  std::string left_to;
  std::vector<UnrunTests> unrun;
};

struct Package {
  // The ecosystem's first name, such as "node" or "maven".
  std::string type;
  RepoPath path;
  // Empty if the manifest gives none.
  std::string name;
  RepoPath manifest;
  // False for fixtures, templates, vendored code and what a member list leaves out. Their links
  // still count for a project that links to them, or that the registry puts there.
  bool is_project = true;

  // Its tests by its own convention. `more_tests` run after `test`, and there are none without it.
  std::optional<Command> test;
  std::vector<Command> more_tests;
  std::vector<UnrunTests> unrun;
  // Its files may say how the packages below it are tested.
  bool may_be_root = false;
  // The steps of its `test`, if that is how the packages below it are tested too.
  std::optional<RootScript> suite;
  // Takes the place of its own convention, unless the registry overrides that root.
  std::optional<SuitePart> part;
  // Where `test` was narrowed to leave out the members: the command that runs their tests too.
  std::optional<Command> whole_test;
  std::optional<Command> build;
  // The repository's own way of testing is known not to run the build first.
  bool build_is_guessed = false;
  // As in Project.
  bool build_is_doubted = false;
  // It has test files of this ecosystem, outside nested packages, that no other command runs.
  bool has_test_files = false;
  // Its dev dependencies may shape what its dependents get.
  bool has_build_step = false;

  // The commands that installing it puts on PATH.
  Strings programs;

  std::vector<Link> links;
  std::vector<Reference> references;
  // The toolchain never looks into a nested package of its own type.
  bool fences_nested = false;
  // For a package at the root: the files and folders that the toolchain calls its own.
  std::vector<RepoPath> holds;
  // "FILE:LINE: cause" if a manifest could not be read.
  std::string problem;
  // Packages whose commands write to the same place share a lock.
  Strings locks;

  std::vector<Command> own_tests() const {
    std::vector<Command> tests = more_tests;
    if (test) tests.insert(tests.begin(), *test);
    return tests;
  }
};

}  // namespace testwake
