#pragma once

#include "testwake/git/repository.hpp"

namespace testwake::git {

// Fetches from the base's remote what find_base() lacks for `wanted`: the ref, then ever more
// history until the merge base shows. Call it before the repository is opened. Throws Error if git
// fails.
void fetch_base(const Location& location, const Environment& environment, std::string wanted);

}  // namespace testwake::git
