// Tells the user's saves from what tests write themselves, which must not start them again.
#pragma once

#include <map>
#include <set>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::cli {

class SaveSorter {
 public:
  struct Sorted {
    std::vector<RepoPath> saves;
    // No watcher saw who wrote them, but they change in run after run.
    std::vector<RepoPath> suspects;
  };

  // Once for each run, with the files that changed while it lasted.
  Sorted sort(const std::set<RepoPath>& changed, const FileTree& before, const FileTree& after,
              const Outcome& outcome);
  // As of the last run in which it changed.
  bool is_no_save(const RepoPath& file) const { return not_saves_.contains(file); }

 private:
  std::set<RepoPath> not_saves_;
  // By place: in how many unwatched runs in a row it has changed.
  std::map<RepoPath, unsigned> streaks_;
};

}  // namespace testwake::cli
