// A record that fits in memory, as one zstd frame.
#pragma once

#include <optional>
#include <string>

namespace testwake::cache {

inline constexpr size_t kLargestRecord = 16U << 20U;

std::string packed(std::string_view plain);
// Nothing if it is not zstd, or as soon as it outgrows `most`.
std::optional<std::string> unpacked(std::string_view bytes, size_t most = kLargestRecord);

}  // namespace testwake::cache
