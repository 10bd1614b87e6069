// Decides which of a project's known units need not run.
#pragma once

#include "keys.hpp"
#include "read_states.hpp"

namespace testwake::engine {

bool keeps_unit_records(const Project& project, const Decision& decision);

struct UnitQuestion {
  const Project* project;
  Decision* decision;
  policy::Facts facts;
  policy::Options options;
};

// For tests that the cache has been asked about as wholes.
void decide_units(const Session& session, ReadStates& states,
                  const std::vector<UnitQuestion>& questions);

}  // namespace testwake::engine
