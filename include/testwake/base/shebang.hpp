// The first line of a script, which names its interpreter.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace testwake::shebang {

inline constexpr size_t kLongestLine = 512;

// Without its `#!`. Nothing if the content is no script.
std::optional<std::string_view> line_in(std::string_view content);
// The same for a file on disk, of which only the start is read.
std::optional<std::string> line_of(const std::string& file);

}  // namespace testwake::shebang
