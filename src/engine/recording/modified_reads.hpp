// Whether what a run read has held still since.
#pragma once

#include "../lookup/read_states.hpp"
#include "observation.hpp"

namespace testwake::engine {

// The first that has not; empty if all have. `moved` is from a new scan, and sorted.
std::string modified_read(const Session& session, const ReadStates& states,
                          const Observation& observation, const std::vector<RepoPath>& modified);

}  // namespace testwake::engine
