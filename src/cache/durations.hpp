#pragma once

#include <algorithm>
#include <cstdint>

namespace testwake::cache {

// A runner or another machine may give any number for a duration, NaN included.
inline std::uint64_t to_ticks(double seconds, double ticks_in_second) {
  constexpr double kMostSeconds = 1e9;
  return seconds > 0 ? static_cast<std::uint64_t>(std::min(seconds, kMostSeconds) * ticks_in_second)
                     : 0;
}

}  // namespace testwake::cache
