// What a run depends on by making a file or a folder, though it reads nothing there.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/trace.hpp"

namespace testwake::engine {

// That its folder exists, that no commit puts something in its place, and, if the run looked first
// and has removed it again, that it is missing.
ReadSet conditions_of_made_paths(const Session& session, const Trace& trace, bool is_test);

}  // namespace testwake::engine
