// Finds the branches to leave out of a merge that fails, with as few and as small runs as it can.
#pragma once

#include <map>

#include "testwake/model/branches.hpp"

namespace testwake::ci {

// Indexes of branches, in the order in which they are merged.
using Members = std::vector<size_t>;

struct Trial {
  // Each with the members that changed something which it used.
  std::map<FailedTest, Members> failures;
  // By project that failed: the members whose changes reach it.
  std::map<std::string, Members> reaching;
  // The members that were left out of the merge, each with its files in conflict.
  std::map<size_t, std::vector<RepoPath>> conflicts;
};

class TrialRunner {
 public:
  virtual ~TrialRunner() = default;

  // Merges the members onto the base, and tests all that they affect. No failure is replayed.
  virtual Trial test_all(const Members& members) = 0;
  // The same with no pass replayed or reused, and with this project whether or not it is affected.
  virtual Trial test_afresh(const Members& members, const std::string& project) = 0;
  // The same as test_all() for just these tests, affected or not. One with no file stands for its
  // project.
  virtual Trial test_only(const Members& members, const FailedTests& tests) = 0;
};

// Gives each branch its status. Those that have passed are just the members of the last whole run,
// in which nothing failed.
void judge_branches(TrialRunner& runner, BranchVerdicts& verdicts);

}  // namespace testwake::ci
