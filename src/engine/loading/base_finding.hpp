// The commit that a run compares with.
#pragma once

#include "testwake/engine/session.hpp"

namespace testwake::engine {

// It uses only the session's request, purpose, environment and place.
std::shared_future<git::FoundBase> seek_base(const Session& session);

// Empty for the default branch. Throws Error.
std::string wanted_base(const Place& place, const Request& request, const Environment& environment);

// For --fetch. A failure is a warning, since a run without a base selects everything.
void fetch_missing_history(const git::Location& location, const Request& request,
                           const Environment& environment, const Registry& registry);

}  // namespace testwake::engine
