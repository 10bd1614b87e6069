// What the readers of runners' output share.
#pragma once

#include "../../tool.hpp"

namespace testwake::tools {

// Keeps a log of any size from filling the memory.
inline constexpr size_t kMostCases = 200'000;

// Runners end with their summary. This is the log's end, without colours.
std::string plain_tail(const ChunkSource& log);
// 0 if it is no number.
double seconds_printed(std::string_view number);

}  // namespace testwake::tools
