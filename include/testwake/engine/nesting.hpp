// A run that a command of another run has started, as a root's script may through a file.
#pragma once

#include <optional>

#include "testwake/engine/session.hpp"

namespace testwake::engine {

// Marks the environment of a run's commands. Throws Error if a task has started its own run again.
Environment marked_as_running(Environment environment, const Request& request, Purpose purpose);
void mark_command(Environment& environment, const Session& session, const Command& command);
bool is_running_further_out(const Session& session, const Command& command);

// If a run of the same workspace's tests is waiting for this one: the requests that make up what is
// left to do. The outer run counts on its command for the projects that it gave no command itself.
// Throws Error if the tests of the project whose command started this run would never run.
std::optional<std::vector<Request>> requests_within_a_run(const Request& request,
                                                          const Environment& environment);

}  // namespace testwake::engine
