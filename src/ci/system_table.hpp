// One row for each CI system and job scheduler. Lists are names of variables, parted by spaces.
#pragma once

#include <span>

#include "testwake/ci/systems.hpp"

namespace testwake::ci {

struct ShardVariables {
  std::string_view index;
  std::string_view count;
  unsigned first = 0;
  // For a system whose user chooses the numbers.
  std::string_view first_from;
  std::string_view step_from;
};

struct System {
  // Set in each of its jobs.
  std::string_view marker;
  // False for a scheduler, which knows nothing of branches.
  bool is_ci = true;
  // In each, the first that is set counts.
  std::string_view target;
  std::string_view branch;
  std::string_view default_branch;
  void (*read_more)(const Environment&, Event&) = nullptr;
  ShardVariables shard;
  std::string_view own;
  std::string_view of_image;
  // Names such as WORKSPACE may mean anything outside this system.
  bool has_common_names = false;
};

// Schedulers come first, since a CI job may start their jobs and hand its own variables down.
std::span<const System> systems();

void read_github_event(const Environment& environment, Event& event);

}  // namespace testwake::ci
