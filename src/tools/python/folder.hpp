// A folder that discovery has found Python in.
#pragma once

#include <memory>

#include "command.hpp"

namespace testwake::tools::python {

// The environments of a folder's tox settings that run tests.
struct ToxSuite;
// Null if there are none.
std::shared_ptr<const ToxSuite> read_tox_suite(const FileTree& tree, const RepoPath& folder,
                                               std::string& problem);

struct Folder {
  Distribution distribution;
  Files tests;
  // pytest also collects files such as doctests.
  bool has_other_tests = false;
  // For tests that have no manifest: the folder in which their runner starts.
  std::optional<RepoPath> home;
  std::shared_ptr<const ToxSuite> tox;

  // Positions among the folders: the workspace that lists it, and the nearest from it up that
  // configures pytest.
  std::optional<size_t> root;
  std::optional<size_t> settings;
  bool is_fixture = false;
  // It is no fixture, and no list leaves it out.
  bool is_live = false;
  // The projects inside it that run their own tests.
  std::vector<RepoPath> nested;

  const RepoPath& path() const { return distribution.path; }
  bool has_tests() const { return !tests.empty() || has_other_tests; }
};

// Sorted by path.
struct Folders {
  std::vector<Folder> all;
  FolderIndex index;

  Suite suite_of(size_t at) const {
    const Folder& own = all[at];
    return {own.distribution,
            all[own.root.value_or(at)].distribution,
            all[own.settings.value_or(at)].distribution,
            own.tests,
            own.nested,
            own.has_other_tests,
            own.home};
  }
};

// Gives a `problem` to each package for which uv would refuse its whole workspace.
void check_uv_workspace(const FileTree& tree, size_t root, Folders& folders);

// Gives each environment of the folder's tox settings to the package that it tests. `packages` run
// parallel to the folders. Returns the packages that tox now answers for.
std::vector<size_t> assign_tox_suite(const FileTree& tree, size_t holder, const Folders& folders,
                                     const std::vector<bool>& has_own_tox,
                                     std::vector<Package>& packages);

}  // namespace testwake::tools::python
