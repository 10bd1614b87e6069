// What to run next, when there may not be time for everything.
#pragma once

#include <cstddef>
#include <vector>

namespace testwake::schedule {

struct Piece {
  double seconds = 0;
  // That it fails the run.
  double chance = 0;
  // It runs in one command with others, whose passes are lost if that is cut off.
  bool shares_command = false;
};

// Indexes into `pieces`, with the most chance of a failure for each second first. Those that take
// longer than `seconds_left` come last. The round ends where pieces that share commands would take
// more than `seconds_shared`, but holds at least one of them.
std::vector<size_t> next_round(const std::vector<Piece>& pieces, double seconds_left,
                               double seconds_shared);

}  // namespace testwake::schedule
