#pragma once

#include <vector>

#include "testwake/engine/replaying.hpp"
#include "testwake/model/finding.hpp"

namespace testwake::engine {

// Problems first. `commits` is how far back to look for the causes of full runs.
std::vector<Finding> diagnose(const Session& session, unsigned commits,
                              const ReplayProgress& on_progress);

}  // namespace testwake::engine
