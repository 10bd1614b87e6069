// Checks on the fields of records that are used where they lie. A checksum shows only that the
// bytes are as they were written.
#pragma once

#include <cstddef>

#include "testwake/base/digest.hpp"

namespace testwake::git {

inline bool is_bool(char byte) { return byte == 0 || byte == 1; }

inline bool is_sound_id(const Digest& id) {
  constexpr size_t kSha256Size = 32;
  return id.raw().size() <= kSha256Size;
}

}  // namespace testwake::git
