// A producer's trace, kept with its result. The records of what comes after it take in its reads,
// also when it is replayed.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/trace.hpp"

namespace testwake::engine {

// Empty if the trace is incomplete.
std::string pack_trace(const Session& session, const Trace& trace);
// As if the producer had just run, on the files as they are now. Incomplete for bytes that are
// empty, damaged, or name what no trace of this checkout could.
Trace unpack_trace(const Session& session, std::string_view packed);

}  // namespace testwake::engine
