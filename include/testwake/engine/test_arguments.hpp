// Where the user's `-- ARGS` go.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

// The command's line with the arguments in place. `asking` are words of testwake's own for the
// runner that the line ends in.
std::string line_with_arguments(const Session& session, const Command& command, bool is_test,
                                const Strings& asking = {});
// Throws Error, with the cure, if they cannot reach the runner of something that is to run.
void check_arguments(const Session& session, const Plan& plan);

}  // namespace testwake::engine
