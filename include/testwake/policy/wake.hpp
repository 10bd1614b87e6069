// Tests affect each other. These rules say when what one has left behind makes skipped ones run.
#pragma once

#include <span>

#include "testwake/model/reads.hpp"
#include "testwake/model/units.hpp"

namespace testwake::policy {

// What a run has done to a path that a skipped test uses. The defaults wake that test.
struct Disturbance {
  // It was made or removed. For a listing: one of the folder's names was.
  bool came_or_went = true;
  bool rewritten = true;
  // The test has passed on the path as it is now.
  bool is_as_recorded = false;
};

bool wakes_reader(Read::Kind kind, const Disturbance& disturbance);

// Against the last run in which nothing was left out. A setting is recorded with who made it.
bool is_new(const ProcessChange& seen, std::span<const ProcessChange> recorded);
// Another test may rely on a setting, so one that its maker no longer leaves is a change too.
bool has_gone(const ProcessChange& recorded, bool maker_ran, std::span<const ProcessChange> seen);
// Whether the maker runs whenever its process starts. A changed test may come to depend on it.
bool runs_along(const ProcessChange& recorded);

// Of one start of a process that several units or projects share.
struct SharedProcess {
  bool passed = false;
  bool changed_in_a_new_way = true;
  bool left_some_out = true;
  // The request does not rule out the tests that were left out.
  bool may_run_the_rest = false;
};

enum class Sequel : std::uint8_t {
  Nothing,
  // All tests have passed with these changes, which are now the recorded ones.
  RecordChanges,
  RunAllTogether,
  // No pass of a test that made a new change is stored, since it may be what fails another.
  DistrustMakers,
};

Sequel sequel_of(const SharedProcess& process);

}  // namespace testwake::policy
