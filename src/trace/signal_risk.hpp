// A signal can withdraw a call before the tracer has received it. The kernel makes the call again
// if the handler has SA_RESTART, and else fails it with EINTR. Many runtimes get signals all
// the time, so this tells whether one can have met a handler of the second kind.
#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <map>
#include <set>

namespace testwake::trace {

// Every spawn resets all 64 handlers, so only these signals' are trapped.
inline constexpr std::array kFollowedSignals{SIGHUP,  SIGINT,  SIGUSR1, SIGUSR2,
                                             SIGALRM, SIGTERM, SIGCHLD};

class SignalRisk {
 public:
  void handled_without_restart(int signal, pid_t thread);
  void sent(int signal);
  // It may now arrive at any time, as from a timer.
  void expected(int signal);
  void lose_track() { can_fail_calls_ = true; }

  bool can_fail_calls() const { return can_fail_calls_; }

 private:
  std::map<int, std::set<pid_t>> handlers_;
  std::set<int> expected_{SIGCHLD};
  bool can_fail_calls_ = false;
};

}  // namespace testwake::trace
