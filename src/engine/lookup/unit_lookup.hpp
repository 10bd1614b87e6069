// Decides which of a project's known units need not run.
#pragma once

#include "lookup.hpp"

namespace testwake::engine {

bool keeps_unit_records(const Project& project, const Decision& decision);

// For projects that the cache has been asked about as wholes.
void decide_units(const Session& session, ReadStates& states, bool replays,
                  const std::vector<Lookup::Open>& open);

}  // namespace testwake::engine
