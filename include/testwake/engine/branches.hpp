// What `batch` needs of the engine: its branches, and what a run on their merge says of them.
#pragma once

#include "testwake/ci/culprits.hpp"
#include "testwake/engine/session.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

// With no verdict yet. Throws Error for a name that is no branch, or has no history in common with
// the base.
BranchVerdicts find_branches(const Place& place, const Request& request,
                             const Environment& environment, const Strings& names);

// Without its conflicts. The session is that of the members' merge.
ci::Trial trial_of(const Session& session, const Plan& plan, const Outcome& outcome,
                   const BranchVerdicts& batch, const ci::Members& members);

}  // namespace testwake::engine
