// What an environment installs, sorted by what that means for a run.
#pragma once

#include "../distribution.hpp"
#include "environment.hpp"
#include "testwake/process/shell_run.hpp"

namespace testwake::tools::python::tox {

struct Installs {
  // `package` is the one beside the settings.
  static Installs of(const FileTree& tree, const Distribution& package,
                     const TestEnvironment& environment);

  // Requirements such as `pytest>=8`.
  Strings published;
  // The folders of the repository's packages, and those that do not work without an install.
  std::vector<RepoPath> local;
  std::vector<RepoPath> to_be_installed;
  // The requirements files.
  std::vector<RepoPath> files;
  // tox installs the package anew for each run, but these only once.
  std::vector<RepoPath> editable;
  bool has_copies = false;
  // The Python at hand is no fair substitute, whatever it has.
  bool needs_own_environment = false;

  // Whether the environment on disk may hold old code or old metadata of the repository's packages.
  // If it may, uv is also kept from reusing a wheel that it has built.
  bool may_be_stale(const Config& config, const std::string& name, process::ShellRun& run) const;
};

}  // namespace testwake::tools::python::tox
