// A process that keeps answering for traced processes once testwake no longer does.
//
// Without a listener, their every open fails. That would break a daemon that outlives its command
// or a killed testwake. The keeper ends with the last such process.
#pragma once

#include <linux/seccomp.h>

#include <cstdint>

namespace testwake::trace {

// Lets a trapped call go on, or fails it with `error`. False if the caller has stopped waiting.
bool answer(int listener, std::uint64_t id, int error = 0);

class Keeper {
 public:
  // Null if it could not be started.
  static Keeper* instance();

  // Where to receive calls: the keeper can see it, and so answer one that was left in flight.
  // Null if it cannot hold this listener.
  seccomp_notif* hold(int listener);
  // The keeper answers from now on.
  void hand_over(int listener);

 private:
  Keeper(int socket, seccomp_notif* slots) : socket_(socket), slots_(slots) {}

  int socket_;
  seccomp_notif* slots_;
};

}  // namespace testwake::trace
