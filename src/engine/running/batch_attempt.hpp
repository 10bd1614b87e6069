// One invocation of a batch, and what it tells of each project.
#pragma once

#include <map>

#include "launcher.hpp"

namespace testwake::engine {

struct BatchAttempt {
  Attempt attempt;
  // By project.
  std::vector<bool> blamed;
  // By project, where the runner gives each a verdict.
  std::vector<bool> passed;
  std::vector<bool> skipped;
  // By project: the runner's report shows that it ran none of the project's tests.
  std::vector<bool> idle;
  // By project, from the runner's report.
  std::map<size_t, std::vector<TestCase>> cases;
  // Every member that is not blamed has passed.
  bool others_passed = false;

  bool decides(size_t member) const { return blamed[member] || passed[member] || skipped[member]; }
  // The attempt as one member's result.
  Attempt result_of(size_t member) const;
};

// What asks the batch for all of the project's commands that belong to it.
std::string words_in(const Batch& batch, const Project& project);

// `command` is the run's line for `members`, or a lone member's own. The line may get companions.
BatchAttempt attempt_batch(const Session& session, const Launcher& launcher, const Batch& shared,
                           const Command& command, const std::vector<size_t>& members);

}  // namespace testwake::engine
