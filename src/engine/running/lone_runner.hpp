#pragma once

#include "testwake/engine/session.hpp"

namespace testwake::engine {

// "pytest", "jest" or "vitest" if words added to the command reach that runner, and asking it for
// a report displaces none of the project's own. Else empty.
std::string runner_to_ask(const Session& session, const Command& command);

}  // namespace testwake::engine
