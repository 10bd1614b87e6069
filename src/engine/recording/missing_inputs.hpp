// From the files that an action read outside its inputs, to what the registry should say.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

// Leaves out what the registry already says, and what no line of it would change.
void note_missing_inputs(const Session& session, const Plan& plan, size_t action, Strings files,
                         Outcome& outcome);

}  // namespace testwake::engine
