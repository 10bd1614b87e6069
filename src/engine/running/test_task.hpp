// Testing one project, or several in one invocation, with retries.
#pragma once

#include <map>

#include "launcher.hpp"

namespace testwake::engine {

// The projects that a plan has to run, grouped by the invocation that tests them.
std::vector<std::vector<size_t>> group_into_tasks(const Plan& plan);

// By project.
std::map<size_t, Attempt> run_task(const Session& session, const Launcher& launcher,
                                   std::vector<size_t> projects);

}  // namespace testwake::engine
