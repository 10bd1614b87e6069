#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "testwake/base/files.hpp"

namespace testwake {

// A timer that poll() can wait for, since POSIX has no timerfd.
class Ticker {
 public:
  using Clock = std::chrono::steady_clock;

  // Throws Error.
  explicit Ticker(Clock::duration pause);
  ~Ticker();

  // Readable from the end of the pause until the next restart().
  int descriptor() const { return read_end_.get(); }
  void restart(Clock::duration pause);

 private:
  void tick_until_stopped();

  Descriptor read_end_;
  Descriptor write_end_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Clock::time_point due_;
  bool has_ticked_ = false;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace testwake
