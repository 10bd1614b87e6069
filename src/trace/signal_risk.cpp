#include "signal_risk.hpp"

#include <fmt/format.h>

#include "testwake/base/files.hpp"

namespace testwake::trace {

void SignalRisk::handled_without_restart(int signal, pid_t thread) {
  handlers_[signal].insert(thread);
  can_fail_calls_ |= expected_.contains(signal);
}

void SignalRisk::sent(int signal) {
  // The C library handles its own two with SA_RESTART.
  constexpr std::array kHarmless{0, SIGKILL, SIGSTOP, SIGCONT, SIGABRT, 32, 33};
  can_fail_calls_ |= !contains(kFollowedSignals, signal) && !contains(kHarmless, signal);
  auto& threads = handlers_[signal];
  std::erase_if(threads,
                [](pid_t thread) { return !files::is_folder(fmt::format("/proc/{}", thread)); });
  can_fail_calls_ |= !threads.empty();
}

void SignalRisk::expected(int signal) {
  expected_.insert(signal);
  sent(signal);
}

}  // namespace testwake::trace
