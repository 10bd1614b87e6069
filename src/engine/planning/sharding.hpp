// How a shard learns which projects are its own.
#pragma once

#include "testwake/engine/fingerprinter.hpp"

namespace testwake::engine {

// The selection of the request's plan file. Throws Error if that was made from other files.
std::vector<Decision> planned_decisions(const Session& session, const ci::PlanFile& file);

// Marks the selected goals that another shard runs. `agreed` has those that every shard
// selects. Any other was selected by what only this machine may know, and so runs here.
void take_share(const Session& session, Fingerprinter& fingerprinter,
                const std::vector<bool>& agreed, Plan& plan);

}  // namespace testwake::engine
