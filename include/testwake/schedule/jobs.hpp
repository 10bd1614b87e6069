// Runs jobs side by side, in order of their prerequisites and apart where they share a lock.
#pragma once

#include <functional>
#include <vector>

#include "testwake/base/text.hpp"
#include "testwake/process/latch.hpp"
#include "testwake/schedule/locks.hpp"

namespace testwake::schedule {

struct Job {
  // Indexes of the jobs that end before it starts. There are no cycles.
  std::vector<size_t> after;
  // Held from before `start` until after `finish`, against other runs too.
  Strings locks;
  // Of the jobs that could start, the heaviest does.
  double weight = 0;

  // On the calling thread. False if there turns out to be no work.
  std::function<bool()> start;
  // On a thread of its own.
  std::function<void()> work;
  // On the calling thread, after `work`.
  std::function<void()> finish;
};

// `waiting` is called whenever nothing more can start, and a few times a second after that. Once
// `cancel` is raised no job waits for another run's locks, so `start` must then find no work.
void run_jobs(const std::vector<Job>& jobs, unsigned at_once, LockScope scope,
              const process::Latch& cancel, const std::function<void()>& waiting);

}  // namespace testwake::schedule
