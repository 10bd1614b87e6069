#pragma once

#include "testwake/cache/history.hpp"
#include "testwake/engine/session.hpp"

namespace testwake::engine {

// That of the session's workspace. Nothing if there is no cache folder.
std::optional<cache::History> history_of(const Session& session);

}  // namespace testwake::engine
