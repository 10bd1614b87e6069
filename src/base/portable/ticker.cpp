#include "ticker.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <tuple>

#include "testwake/base/error.hpp"
#include "testwake/base/platform.hpp"

namespace testwake {

Ticker::Ticker(Clock::duration pause) : due_(Clock::now() + pause) {
  std::array<int, 2> ends{};
  if (platform::open_pipe(ends) != 0)
    throw Error(std::string("cannot make a pipe: ") + std::strerror(errno));
  read_end_ = Descriptor(ends[0]);
  write_end_ = Descriptor(ends[1]);
  thread_ = std::thread([this] { tick_until_stopped(); });
}

Ticker::~Ticker() {
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Ticker::restart(Clock::duration pause) {
  const std::lock_guard lock(mutex_);
  if (char tick = 0; std::exchange(has_ticked_, false))
    std::ignore = read(read_end_.get(), &tick, 1);
  due_ = Clock::now() + pause;
  changed_.notify_one();
}

void Ticker::tick_until_stopped() {
  for (std::unique_lock lock(mutex_); !is_stopped_;) {
    if (has_ticked_) {
      changed_.wait(lock);
    } else if (const auto due = due_; Clock::now() < due) {
      changed_.wait_until(lock, due);
    } else {
      has_ticked_ = true;
      files::write_all(write_end_.get(), "!");
    }
  }
}

}  // namespace testwake
