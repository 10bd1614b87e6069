// Spends --budget in rounds. Each takes the projects and test files that are likeliest to fail for
// their cost. A pass of some files is no verdict: that comes from a last attempt with no slice,
// which reuses what has passed.
#pragma once

#include "../recording/attempt.hpp"
#include "prospects.hpp"
#include "run_history.hpp"

namespace testwake::engine {

class Budget {
 public:
  Budget(const Session& session, Plan& plan, RunHistory& history);

  bool is_spent() const { return seconds_left() <= 0; }

  struct Round {
    std::vector<size_t> actions;
    // The goals whose turn has not come. The producers of only these are in neither list.
    std::vector<size_t> postponed;
  };
  // `open` is in running order. Goals in `undivided` get no slice.
  Round next_round(const std::vector<size_t>& open, std::set<size_t> undivided);
  // The place of the likeliest of these goals in that round's order.
  size_t rank_of(const std::vector<size_t>& goals) const;
  // Before an attempt is recorded. A test that failed before the time ran out has still failed.
  void note_attempt(size_t goal, Attempt& attempt);
  // Adds the goal's earlier slices to the result of its last attempt.
  Result with_slices(size_t goal, Result result) const;
  // Says what is left, if anything is, and remembers what has proved long.
  void close(Outcome& outcome);

 private:
  struct Goal {
    PastResults past;
    Prospect whole;
    // Those that have yet to be tried in a slice.
    std::map<RepoPath, Prospect> files;
    // No slice's pass will count for the goal, so it is divided only if it does not fit.
    bool needs_whole_run = false;
    // What its slices have given so far.
    Result sliced;
    std::set<RepoPath> files_run;
    double expected_of_slice = 0;
  };

  double seconds_left() const;
  // Of these goals, those to run now, best first. It gives each its slice. `undivided` get none.
  std::vector<size_t> choose(const std::vector<size_t>& goals, const std::set<size_t>& undivided);
  void meet(const std::vector<size_t>& goals);
  Digest name_in_memory(size_t goal, std::string_view file) const;
  // What a record says, or more if an earlier run was cut off after longer.
  double cost_of(size_t goal, std::string_view file, const Prospect& prospect) const;
  void note_cut(size_t goal, const Result& result);

  const Session& session_;
  Plan& plan_;
  RunHistory& history_;
  std::map<size_t, Goal> goals_;
  std::map<size_t, size_t> ranks_;
  // For what was cut off: the least time that it takes, in milliseconds.
  std::map<Digest, std::uint64_t> least_times_;
  // The time that this run's slices took, and the time that they were expected to take.
  double slices_took_ = 0;
  double slices_expected_ = 0;
};

}  // namespace testwake::engine
