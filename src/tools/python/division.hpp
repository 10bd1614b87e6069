// The paths that ask pytest for each package's part of a run.
#pragma once

#include "collection.hpp"

namespace testwake::tools::python {

struct Division {
  // Files in the first `others` of the folders are left out, or with `takes_others` count as the
  // root's.
  static Division of(const FileTree& tree, const Distribution& root, const Strings& starts,
                     const Strings& options, std::vector<RepoPath> folders, size_t others = 0,
                     bool takes_others = false);

  // For each folder, and last for the root.
  std::vector<Strings> words;
  // One process cannot import two modules of one name, so the whole run fails where its parts pass.
  bool modules_clash = false;
  // The parts may not add up to the whole.
  bool is_in_doubt = false;
};

}  // namespace testwake::tools::python
