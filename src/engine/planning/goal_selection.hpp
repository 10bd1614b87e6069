// From the projects that a change reaches, to the goals that it selects.
#pragma once

#include "producers.hpp"

namespace testwake::engine {

// What every machine selects, whatever it has cached. `by_project` is from select().
void select_goals(const std::vector<Decision>& by_project, Plan& plan);

// Adds the goals that this machine's records show the changes to reach, and those in doubt.
// `changes` include those that `ignore` hides, since reads win over that. Returns, by action,
// whether its outputs may be out of date.
std::vector<bool> select_by_records(const Session& session, Fingerprinter& fingerprinter,
                                    const std::vector<Decision>& by_project,
                                    const std::vector<Change>& changes,
                                    const TriggerReadsByAction& reads, Plan& plan);

}  // namespace testwake::engine
