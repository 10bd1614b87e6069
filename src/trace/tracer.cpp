#include "testwake/trace/tracer.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <future>
#include <thread>

#include "call_reader.hpp"
#include "keeper.hpp"

namespace testwake::trace {
namespace {

// Linux 6.6: caller and listener hand over on one core, which is several times faster.
void ask_for_quick_wake_ups(int listener) {
  constexpr unsigned long kSetFlags = _IOW('!', 4, __u64);
  constexpr unsigned long kSyncWakeUp = 1;
  ioctl(listener, kSetFlags, kSyncWakeUp);
}

std::string find_unsupported_reason() {
  utsname system{};
  uname(&system);
  char* rest = nullptr;
  const long major = std::strtol(system.release, &rest, 10);
  // Earlier kernels do not tell a listener that its last process has gone.
  if (std::pair(major, std::strtol(rest + 1, nullptr, 10)) < std::pair(5L, 9L)) {
    return fmt::format("tracing needs Linux 5.9, and this is {}", system.release);
  }
  if (!files::link_target("/proc/self/cwd")) return "tracing needs /proc";
  return Keeper::instance() == nullptr ? "the process that serves daemons could not start" : "";
}

}  // namespace

const std::string& unavailable() {
  static const std::string unsupported_reason = find_unsupported_reason();
  return unsupported_reason;
}

struct Tracer::State {
  const Scope& scope;
  Trace& trace;
  Descriptor listener;
  std::optional<CallReader> reader;
  // A signal withdrew a call, and may have failed it.
  bool interrupted = false;
  size_t calls = 0;
  // The thread whose next call is the last to be served.
  std::atomic<pid_t> last_caller = 0;
  std::jthread serving;
  std::promise<void> ended;
  std::jthread filtered;

  // Call ids count up by one, so a gap is a call that was withdrawn.
  void serve(seccomp_notif& trapped) {
    std::optional<std::uint64_t> previous;
    while (true) {
      trapped = {};
      if (ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &trapped) != 0) continue;
      ++calls;
      const bool is_last = static_cast<pid_t>(trapped.pid) == last_caller;
      const bool follows_gap = previous && trapped.id != *previous + 1;
      previous = trapped.id;
      const bool answered = answer(listener.get(), trapped.id, reader->read(trapped));
      interrupted |= (follows_gap || !answered) && reader->signals_fail_calls();
      if (is_last && answered) return Keeper::instance()->hand_over(listener.get());
    }
  }
};

Tracer::Tracer(const Scope& scope, Trace& trace) : state_(new State{scope, trace}) {}

Tracer::~Tracer() { finish(); }

// A filter stays with the thread that installs it, so each command is started by one of its own.
// malloc may open a file while it holds a lock that the serving thread needs, so that thread must
// neither allocate nor free until the keeper has taken over.
void Tracer::start(const std::function<void()>& spawn) {
  State& state = *state_;
  std::promise<Installed> installing;
  std::promise<bool> serving;
  std::packaged_task<void()> spawning(spawn);
  auto installed_soon = installing.get_future();
  auto spawned = spawning.get_future();
  state.filtered =
      std::jthread([&state, installing = std::move(installing), go = serving.get_future(),
                    spawning = std::move(spawning), ended = state.ended.get_future()]() mutable {
        installing.set_value(install_filter());
        if (!go.get()) return;
        spawning();
        ended.wait();
        // A withdrawn call shows only at the next one, and the command's last may be such a call.
        state.last_caller = gettid();
        TEMP_FAILURE_RETRY(access("", F_OK));
      });
  Installed installed = installed_soon.get();
  seccomp_notif* slot =
      installed.listener ? Keeper::instance()->hold(installed.listener.get()) : nullptr;
  if (slot == nullptr) {
    state.trace.incomplete =
        installed.listener ? "the process that serves daemons has gone" : installed.failure;
    installed.listener = Descriptor();
    serving.set_value(false);
    return spawn();
  }
  state.listener = std::move(installed.listener);
  ask_for_quick_wake_ups(state.listener.get());
  state.reader.emplace(state.scope, state.trace, installed.dropped_privileges);
  state.serving = std::jthread([&state, slot] { state.serve(*slot); });
  serving.set_value(true);
  spawned.get();
}

Tracer::Effect Tracer::finish() {
  State& state = *state_;
  if (!state.listener) return {};
  state.ended.set_value();
  state.filtered = {};
  state.serving = {};
  state.listener = Descriptor();
  state.reader->finish();
  Effect effect = state.reader->effect();
  constexpr double kSecondsForSlowCall = 50e-6;
  effect.seconds = static_cast<double>(state.calls) * kSecondsForSlowCall;
  if (state.interrupted) {
    constexpr const char* kCause = "a signal interrupted a traced call";
    if (effect.may_fail.empty()) effect.may_fail = kCause;
    if (state.trace.incomplete.empty()) state.trace.incomplete = kCause;
  }
  return effect;
}

}  // namespace testwake::trace
