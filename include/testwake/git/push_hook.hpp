// testwake's part of git's pre-push hook, beside whatever else is there.
#pragma once

#include <string>

#include "testwake/git/repository.hpp"

namespace testwake::git {

// Both say what they did, and throw Error. `command` is shell text for `testwake hook run` and its
// options. Those of the repository's other workspaces stay.
std::string install_push_hook(const Repository& repository, const std::string& command);
std::string uninstall_push_hook(const Repository& repository);

// Whether the hook's file is among those that others get with the repository.
bool is_push_hook_shared(const Repository& repository);

}  // namespace testwake::git
