// Whether what a run read has been modified since.
#pragma once

#include "../lookup/read_states.hpp"
#include "observation.hpp"

namespace testwake::engine {

// These give the first read that was modified; empty if none was.
// Of listings, and of files that git does not list.
std::string modified_on_disk(const Session& session, ReadStates& states,
                             const Observation& observation);
// `modified` is from a new scan, and sorted.
std::string first_among(const Observation& observation, const std::vector<RepoPath>& modified);

}  // namespace testwake::engine
