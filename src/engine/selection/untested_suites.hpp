// Tests that no run covers, since neither discovery nor the registry knows their toolchain.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

inline constexpr std::string_view kUntestedSuiteCure =
    "Give such a folder a table in registry.toml with its `path` and a `test`, or `test = false`. "
    "`testwake init` writes a first one.";

// Their manifests.
std::vector<RepoPath> untested_suites(const Session& session);
// A pass of everything else would look as if the change had been tested.
void warn_of_untested_suites(const Session& session, const std::vector<Change>& changes);

}  // namespace testwake::engine
