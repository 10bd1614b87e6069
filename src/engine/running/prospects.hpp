// How likely each of a project's test files is to fail on this change, and how long it takes.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/history.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

struct Prospect {
  // Nothing if it has never been timed.
  std::optional<double> seconds;
  double chance = 0;
};

// The chance of a project's failure by nearness to the change alone.
double chance_by_nearness(const Reason& reason);

// The test file in a unit's name.
RepoPath file_of_unit(std::string_view name);

// The files that a change may have broken. Empty if the goal's runner cannot be given files.
std::map<RepoPath, Prospect> prospects_of_files(const Session& session, const Plan& plan,
                                                size_t goal, const PastResults& past);

}  // namespace testwake::engine
