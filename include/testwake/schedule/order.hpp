// In which order tasks start.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace testwake::schedule {

struct Estimate {
  // Nothing if it has never been timed.
  std::optional<double> seconds;
  // That it fails the run.
  double chance = 0;
  // For a build or a lock.
  bool may_wait = false;
};

enum class Aim : std::uint8_t {
  // What has never been timed, then the longest.
  ShortestRun,
  // The most chance of a failure for each second.
  FirstFailure,
  // As much of FirstFailure as leaves the run about as short as ShortestRun does.
  Both,
};

// Indexes into `tasks`, the first to start first.
std::vector<size_t> start_order(const std::vector<Estimate>& tasks, unsigned at_once, Aim aim);

}  // namespace testwake::schedule
