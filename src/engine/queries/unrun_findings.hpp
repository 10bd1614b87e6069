// What `doctor` says of tests that no run starts.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/finding.hpp"

namespace testwake::engine {

std::vector<Finding> unrun_findings(const Session& session);

}  // namespace testwake::engine
