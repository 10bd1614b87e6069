// A Cargo invocation that also names companions: members that are there only for their features.
#pragma once

#include "launcher.hpp"

namespace testwake::engine {

// Tests the members. The companions are built, and their tests are skipped where Cargo allows.
Attempt test_with_companions(const Session& session, const Launcher& launcher,
                             const std::vector<size_t>& members,
                             const std::vector<size_t>& companions);

}  // namespace testwake::engine
