#pragma once

#include "testwake/git/repository.hpp"

namespace testwake::git {

// What the clones and worktrees of one repository have in common: where `origin` leads in the end,
// else the git folder. Unlike a root commit, it takes no walk, and a shallow clone knows it.
std::string identity_of(const Repository& repository);

}  // namespace testwake::git
