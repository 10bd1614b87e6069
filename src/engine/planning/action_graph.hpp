// The actions that a request may come to need, and which comes after which.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

// Fills in Plan::actions and Plan::goals.
void add_actions(const Session& session, Plan& plan);

// The starts and all that comes before them, each after its producers.
std::vector<size_t> in_running_order(const std::vector<Decision>& decisions,
                                     const std::vector<size_t>& starts);

}  // namespace testwake::engine
