// Bounds on the files of a repository that testwake parses. docs/reference/limits.md has all the
// limits.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string_view>

#include "testwake/base/error.hpp"

namespace testwake {

inline constexpr std::uint64_t kLargestParsedFile = 128U << 20U;
// Build scripts and ignore files, which take far more memory for each byte.
inline constexpr std::uint64_t kLargestScriptFile = 8U << 20U;
// Of brackets in a script, and of files that include one another.
inline constexpr size_t kDeepestScript = 200;

class TooLarge : public Error {
 public:
  using Error::Error;
};

inline void check_size(std::string_view file, std::uint64_t size, std::uint64_t most) {
  if (size <= most) return;
  throw TooLarge(
      fmt::format("{}: larger than the limit of {} MiB; split it or move it out of the repository",
                  file, most >> 20U));
}

inline std::string chain_too_long(std::string_view file) {
  return fmt::format("{}: in a chain of files that is longer than the limit of {}; shorten it",
                     file, kDeepestScript);
}

}  // namespace testwake
