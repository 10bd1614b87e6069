// Tells the user's saves from what tests write themselves, which must not start them again.
#pragma once

#include <map>
#include <set>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::cli {

// Swap files, locks and backups, which change with typing and not with saving.
bool is_editors_own(std::string_view name);

class SaveSorter {
 public:
  struct Sorted {
    std::vector<RepoPath> saves;
    // They change in run after run, and may be saves all the same.
    std::vector<RepoPath> suspects;
  };

  // Once for each run, with the files that changed while it lasted.
  Sorted sort(const std::set<RepoPath>& changed, const FileTree& before, const FileTree& after,
              const Outcome& outcome);
  // As of the last run in which it changed.
  bool is_no_save(const RepoPath& file) const { return not_saves_.contains(file); }

 private:
  std::set<RepoPath> not_saves_;
  std::set<RepoPath> made_by_tests_;
  // By place: in how many runs in a row tests have changed it, or may have.
  std::map<RepoPath, unsigned> streaks_;
};

}  // namespace testwake::cli
