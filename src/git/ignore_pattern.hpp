#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace testwake::git {

// The Glob that matches what git's pattern does; nothing if that can match no path. The two differ
// in classes, escaped slashes, runs of stars, and what they make of a malformed pattern.
std::optional<std::string> glob_of_pattern(std::string_view pattern);

}  // namespace testwake::git
