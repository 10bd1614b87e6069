// The last stage: replays what the plan knows, runs the rest, and stores what it learns.
#pragma once

#include "testwake/engine/fingerprinter.hpp"
#include "testwake/model/plan.hpp"
#include "testwake/process/latch.hpp"

namespace testwake::engine {

// It completes the decisions that wait for producers. Raising `cancel` stops it. Without one,
// signals do.
Outcome execute(Session& session, Fingerprinter& fingerprinter, Plan& plan, Observer& observer,
                process::Latch* cancel = nullptr);

}  // namespace testwake::engine
