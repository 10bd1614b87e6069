// Testing one project, or several in one invocation, with retries.
#pragma once

#include <map>

#include "launcher.hpp"

namespace testwake::engine {

// Gives the last attempt, which is flaky if it passed on a retry.
Attempt with_retries(Attempt attempt, unsigned retries, const std::function<Attempt()>& run_again);

bool can_join_batches(const Project& project);
// The test actions that run in one invocation with this one when all are selected. Sorted.
std::vector<size_t> members_of_process(const Plan& plan, size_t action);

// Tests that start with the same batch go together. Any other action is alone.
std::vector<std::vector<size_t>> group_into_invocations(const Plan& plan,
                                                        const std::vector<size_t>& actions);

// By project.
std::map<size_t, Attempt> run_tests(const Session& session, const Launcher& launcher,
                                    std::vector<size_t> projects);

}  // namespace testwake::engine
