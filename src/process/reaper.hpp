// Ends the running commands when testwake itself is killed.
//
// Each command has a session of its own, so a SIGKILL of testwake's process group misses it. A
// small process outside that group, the reaper, knows the commands and waits for testwake to end.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace testwake::process {

// While it lives, the reaper answers for one command.
class KillGuard {
 public:
  // Made before the command starts. The pipe that it will write to identifies it until its id is
  // known.
  explicit KillGuard(int output_pipe);
  KillGuard(const KillGuard&) = delete;
  KillGuard& operator=(const KillGuard&) = delete;
  ~KillGuard();

  void started(pid_t leader) const;

 private:
  std::uint64_t serial_;
};

}  // namespace testwake::process
