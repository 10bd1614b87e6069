// What CI systems and job schedulers tell a job through its environment.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "testwake/base/environment.hpp"
#include "testwake/model/shard.hpp"

namespace testwake::ci {

// Each name is empty where the system does not give it.
struct Event {
  bool in_ci = false;
  // The branch or commit that a pull request or merge queue is aimed at.
  std::string target;
  // The branch that is being built, where there is no target.
  std::string branch;
  std::string default_branch;
  // Set where the usual checkout lacks the pull request: its commit, or empty if that is unknown.
  std::optional<std::string> proposed_commit;
};

Event event_of(const Environment& environment);

// Reads the value of --shard: I/N, or `auto` in place of I. `planned` is a plan file's count, or 0.
// Throws Error.
Shard parse_shard(std::string_view written, unsigned planned, const Environment& environment);

// Those of its variables that only tell one job from another.
std::vector<std::string_view> job_variables(const Environment& environment);
// Those among them that say which of several parallel jobs this is.
std::vector<std::string_view> shard_variables(const Environment& environment);
// The lists that job_variables() goes by, of every system.
std::vector<std::string_view> variable_lists();

}  // namespace testwake::ci
