// A part of a batch may have no test, but a runner that finds none at all fails.
#pragma once

#include "launcher.hpp"

namespace testwake::engine {

// For an invocation that ran no test: the failure of the repository's own command, if that too
// would find none.
std::optional<Attempt> failure_of_empty_suite(const Session& session, const Launcher& launcher,
                                              const Batch& batch);

}  // namespace testwake::engine
