// From a trace whose reads have contexts, to one project's share of it and its units' records.
#pragma once

#include "../lookup/read_states.hpp"
#include "observation.hpp"

namespace testwake::engine {

// Without what only other projects' units read, and without shared work on what a context claims.
TracedRun own_part_of(TracedRun run);

// The passes. Only the reads of reused keyed contexts have a state yet. `run` is the project's own
// part.
UnitRecords records_of(const TracedRun& run, const Observation& observation, const UnitPlan& plan);

// By test file where the run is attributed, and else for all its tests together.
std::vector<FailureReads> reads_of_failures(size_t goal, const TracedRun& run,
                                            const Observation& observation);

// `earlier` are the records that these will join, whose outputs are left out of listings too.
void add_states(UnitRecords& records, const UnitRecords& earlier, const Digest& action_id,
                const Project& project, ReadStates& states);

}  // namespace testwake::engine
