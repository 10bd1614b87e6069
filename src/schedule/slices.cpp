#include "testwake/schedule/slices.hpp"

#include <algorithm>
#include <numeric>

namespace testwake::schedule {

std::vector<size_t> next_round(const std::vector<Piece>& pieces, double seconds_left,
                               double seconds_shared) {
  constexpr double kLeastSeconds = 0.001;
  std::vector<size_t> order(pieces.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t at) {
    const Piece& piece = pieces[at];
    return std::pair(piece.seconds <= seconds_left,
                     piece.chance / std::max(piece.seconds, kLeastSeconds));
  });
  double shared = 0;
  std::vector<size_t> round;
  for (const size_t at : order) {
    const Piece& piece = pieces[at];
    // It would hold up the next round, in which something may still fit.
    if (piece.seconds > seconds_left && shared > 0) break;
    if (piece.shares_command) {
      if (shared > 0 && shared + piece.seconds > seconds_shared) break;
      shared += std::max(piece.seconds, kLeastSeconds);
    }
    round.push_back(at);
  }
  return round;
}

}  // namespace testwake::schedule
