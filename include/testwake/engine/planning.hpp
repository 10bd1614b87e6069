// From a session to a plan: the change, the selection, and what the cache already knows.
#pragma once

#include "testwake/engine/fingerprinter.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

// Throws Error for an unknown --project, and for a workspace with no test command.
Plan make_plan(const Session& session, Fingerprinter& fingerprinter);

// How the goal stands with the cache, and what differs from its last cached run.
Strings explain_cache(const Session& session, Fingerprinter& fingerprinter, const Plan& plan,
                      size_t goal);

}  // namespace testwake::engine
