#pragma once

#include <sys/types.h>

#include <functional>

namespace testwake::process {

// While it lives, it is told the process id of each command that run_shell() starts on this thread.
class StartListener {
 public:
  explicit StartListener(std::function<void(pid_t)> listen);
  StartListener(const StartListener&) = delete;
  StartListener& operator=(const StartListener&) = delete;
  ~StartListener();

  static void announce(pid_t command);

 private:
  std::function<void(pid_t)> listen_;
  const StartListener* outer_;
};

}  // namespace testwake::process
