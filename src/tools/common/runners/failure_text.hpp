#pragma once

#include <string>
#include <string_view>

#include "testwake/base/text.hpp"

namespace testwake::tools {

// Keeps a case's failure short. Lines are kept or dropped whole, since half a secret would not be
// masked.
inline void add_failure_lines(std::string& failure, std::string_view more) {
  constexpr size_t kLongestFailure = 8 * 1024;
  for (const auto line : text::lines(more)) {
    if (failure.size() + line.size() < kLongestFailure) failure.append(line).push_back('\n');
  }
}

}  // namespace testwake::tools
