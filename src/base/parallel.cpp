#include "testwake/base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <vector>

#include "testwake/base/platform.hpp"

namespace testwake {

unsigned usable_cores() {
  static const unsigned cores = platform::count_cores();
  return cores;
}

void parallel_for(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::exception_ptr failure;
  std::once_flag failed;
  const auto drain = [&] {
    try {
      for (size_t at = next++; at < count; at = next++) work(at);
    } catch (...) {
      next = count;
      std::call_once(failed, [&] { failure = std::current_exception(); });
    }
  };
  {
    // Each waits for its thread as it goes. libc++ has no std::jthread before version 20.
    std::vector<std::future<void>> threads;
    while (threads.size() + 1 < std::min<size_t>(usable_cores(), count))
      threads.push_back(std::async(std::launch::async, drain));
    drain();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace testwake
