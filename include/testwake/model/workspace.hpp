// Projects, their commands, and what they depend on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "testwake/base/digest.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/text.hpp"
#include "testwake/model/command.hpp"
#include "testwake/model/reads.hpp"
#include "testwake/model/task.hpp"
#include "testwake/model/task_source.hpp"

namespace testwake {

// Files that a project points at. They are inputs whatever else would leave them out.
struct Reference {
  // A file, a folder or, with `is_glob`, a pattern.
  std::string path;
  Origin origin;
  bool is_glob = false;
  // Only the project's own tests use it.
  bool test_only = false;
  // Files that git ignores count too.
  bool with_ignored = false;
  // A source computes a path that may lead to any of these files, and names none of them.
  bool is_computed = false;
};

struct Edge {
  // An index into Workspace::projects.
  size_t project = 0;
  Origin origin;
  // Only the project's own tests use the dependency, so it does not pass on to dependents.
  bool test_only = false;
  // It uses the dependency's test files too.
  bool uses_tests = false;
  // A manifest or the registry says so, not just a source file.
  bool declared = true;
};

// A package or top-level module that a source imports by name.
struct Import {
  // The ecosystem whose name it is.
  std::string type;
  std::string name;
  bool test_only = false;
};

// What a lockfile or a version catalog resolves for one project.
struct Resolution {
  RepoPath file;
  Digest digest;
  bool test_only = false;

  bool operator==(const Resolution&) const = default;
};

// A file that only one ecosystem's tools read, such as package.json or go.sum.
struct EcosystemFile {
  RepoPath path;
  std::string type;
};

// Tests that the suite does not run, by the repository's own choice.
struct UnrunTests {
  // What would run them. Its line is empty for test files that no command is known for.
  Command command;
  Origin origin;
};

struct Project {
  std::string name;
  RepoPath path;
  // The ecosystems whose markers it has, or the registry's `type`.
  Strings types;
  // Those of which it shows no sign. Their manifests count for it only if it points at them.
  Strings unused_types;
  std::vector<Command> tests;
  std::optional<Command> build;

  std::vector<Edge> edges;
  std::vector<Reference> references;
  std::vector<Import> imports;
  std::vector<Resolution> resolutions;
  // Its own files that no dependent can see. Sorted.
  std::vector<RepoPath> test_only_files;
  // Files of a nested project of this type are not its own. Empty if it fences none off.
  std::string fences;
  // For a project at the root: the files and folders that its toolchain calls its own.
  std::vector<RepoPath> holds;
  // Why its dependencies are unknown. It then depends on everything, and everything on it.
  std::string problem;
  // It was discovered and holds test files, but nothing says how to run them.
  bool lacks_command = false;
  std::vector<UnrunTests> unrun;
  // Its own convention, where a root's suite takes its place. `--project` runs it if `tests` is
  // empty.
  std::vector<Command> own_tests;
  // The root's command that runs whole, and so may or may not run its tests. Else empty.
  std::string left_to;

  bool always = false;
  bool cacheable = true;
  Strings locks;
  std::optional<double> timeout;
  std::optional<unsigned> retries;
  TraceSettings tracing;
  // A failure of its tests does not fail the run.
  bool quarantined = false;
  // Globs from the workspace root for what its build makes. Nothing unless the registry gives them.
  std::optional<Strings> build_outputs;
  // Nothing that the repository declares has its build come before any test.
  bool build_is_guessed = false;
  // Its tests' runner seems to load sources in place of what the build makes.
  bool build_is_doubted = false;
};

// Every member takes on the edges that its workspace's root names, which say nothing of their
// order.
bool is_inherited(const Project& project, const Edge& edge);

// Whether the tester's command may be the one that runs the project's tests whole.
bool is_left_to(const Project& project, const Project& tester);

struct Workspace {
  // Sorted by path.
  std::vector<Project> projects;
  Strings ignore;
  Strings shared;
  // Files that count only through Project::resolutions. Sorted.
  std::vector<RepoPath> understood;
  // Those of the types that some project does not use.
  std::vector<EcosystemFile> ecosystem_files;
  // The manifests of tests that no project runs, since discovery does not know their toolchain.
  std::vector<RepoPath> unknown_suites;
  Strings warnings;
  // The roots' `test`, as steps.
  std::vector<Suite> suites;
  // What `testwake test` comes down to, in order. Empty if that is just each project's tests.
  std::vector<Task> steps;
  // Those of roots that are no projects.
  std::vector<UnrunTests> unrun;

  Strings names() const;
  // By name, else by path.
  std::optional<size_t> find(std::string_view name) const;
};

}  // namespace testwake
