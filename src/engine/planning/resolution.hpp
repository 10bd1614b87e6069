// From the selected goals, to what is replayed, what runs, and what has to wait.
#pragma once

#include "producers.hpp"

namespace testwake::engine {

// Looks up the goals that have Status::Run, and their producers. `is_stale` is by action: whether
// its outputs may be out of date.
void resolve(const Session& session, Fingerprinter& fingerprinter,
             const std::vector<bool>& is_stale, Plan& plan);

// During a run, for actions that have turned out to need more. They and their unfinished producers
// are then to be looked up when their turn comes.
void require(const Session& session, Fingerprinter& fingerprinter,
             const std::vector<size_t>& actions, const std::vector<bool>& is_finished, Plan& plan);

}  // namespace testwake::engine
