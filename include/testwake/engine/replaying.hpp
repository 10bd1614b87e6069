#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/replay.hpp"

namespace testwake::engine {

// Given the number of commits that have been judged.
using ReplayProgress = std::function<void(size_t)>;

// Judges each of the last commits of HEAD, or of --base, against its first parent, by today's
// registry. It reads only git's objects. Throws Error if there is no history.
Replay replay_history(const Place& place, const Request& request, const Environment& environment,
                      unsigned commits, const ReplayProgress& on_progress);

}  // namespace testwake::engine
