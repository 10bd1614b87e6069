#pragma once

#include <array>

namespace testwake::git {

// Where no base is named, the first of these that exists is taken.
inline constexpr std::array kDefaultBranches{"origin/HEAD", "main", "master", "trunk"};

}  // namespace testwake::git
