// Tests may load another project's built code with no edge to it, as through a package from a
// registry. That code is stale until its build has run, so no look at it can vouch for a pass.
#pragma once

#include <map>

#include "testwake/engine/session.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

// By project: the others whose built code its tests were seen to load, and that are no input of it.
using HiddenBuilds = std::map<size_t, std::vector<size_t>>;

HiddenBuilds hidden_builds(const Session& session);
// Selects each project along with those.
void select_by_hidden_builds(const HiddenBuilds& hidden, Plan& plan);
// The projects, with an edge for each.
std::vector<Project> with_edges_to(const HiddenBuilds& hidden, std::vector<Project> projects);
std::string hidden_builds_advice(const Workspace& workspace, size_t project,
                                 const std::vector<size_t>& built);

}  // namespace testwake::engine
