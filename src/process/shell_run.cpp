#include "testwake/process/shell_run.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <array>
#include <csignal>

#include "child.hpp"
#include "process_tree.hpp"
#include "reaper.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/units.hpp"
#include "testwake/process/start_listener.hpp"

namespace testwake::process {
namespace {

constexpr int kPollMilliseconds = 20;
// Between asking a command to stop and making it: enough for a runner to stop its workers.
constexpr double kGraceSeconds = 2;
// For output still on its way through something like `tee` when the command ends.
constexpr double kLateOutputSeconds = 0.1;

Child start(const ShellRun& run, Descriptor output) {
  return {{"/bin/sh", "-c", run.line},
          run.folder,
          run.environment,
          {.out = output.get(), .err = output.get()},
          run.starter};
}

class Supervisor {
 public:
  Supervisor(const ShellRun& run, Pipe pipe)
      : run_(run),
        guard_(pipe.read_end.get()),
        child_(start(run, std::move(pipe.write_end))),
        output_(std::move(pipe.read_end)) {
    guard_.started(child_.id());
    StartListener::announce(child_.id());
  }

  Ending finish(const Latch& cancel) {
    Ending ending;
    while (!child_.poll_exit() && !cancel.raised() && !overdue()) {
      wait_for_output(child_.exit_descriptor(), cancel.descriptor());
    }
    ending.seconds = elapsed();
    // A test may answer Ctrl-C by exiting 0, so the latch is asked before the exit code.
    if (cancel.raised() || !child_.poll_exit()) {
      ending.kind = cancel.raised() ? Ending::Kind::Cancelled : Ending::Kind::TimedOut;
      end_tree();
    }
    ending.code = child_.wait();
    release_leftovers();
    return ending;
  }

 private:
  double elapsed() const { return units::steady_seconds() - started_; }
  bool overdue() const { return run_.timeout && elapsed() > *run_.timeout; }

  void wait_for_output(int exit = -1, int cancel = -1) {
    std::array<pollfd, 3> ready{
        {{output_.get(), POLLIN, 0}, {exit, POLLIN, 0}, {cancel, POLLIN, 0}}};
    poll(ready.data(), ready.size(), kPollMilliseconds);
    if (ready[0].revents != 0 && !pump(output_.get(), run_.output)) output_ = Descriptor();
  }

  void end_tree() {
    ProcessTree tree(child_.id());
    tree.signal(SIGTERM);
    const double limit = elapsed() + kGraceSeconds;
    while ((!child_.poll_exit() || tree.any_alive()) && elapsed() < limit) wait_for_output();
    tree.signal(SIGKILL);
  }

  void release_leftovers() {
    // One read empties a full pipe, so all that the command itself wrote is in before the limit.
    const double limit = elapsed() + kLateOutputSeconds;
    do {
      if (output_) wait_for_output();
    } while (output_ && elapsed() < limit);
    kill(-child_.id(), SIGTERM);
    if (!output_) return;
    // A daemon still holds the pipe, and would die of SIGPIPE if nothing read it.
    try {
      Child({"/bin/sh", "-c", "exec 3<&0; cat <&3 &"}, "/", Environment(), {.in = output_.get()})
          .wait();
    } catch (const Error& error) {
      run_.output(fmt::format("testwake: {}\n", error.what()));
    }
  }

  const ShellRun& run_;
  KillGuard guard_;
  double started_ = units::steady_seconds();
  Child child_;
  Descriptor output_;
};

}  // namespace

Ending run_shell(const ShellRun& run, const Latch& cancel) {
  if (cancel.raised()) return {.kind = Ending::Kind::Cancelled};
  try {
    return Supervisor(run, Pipe()).finish(cancel);
  } catch (const Error& error) {
    run.output(fmt::format("testwake: {}\n", error.what()));
    return {.code = kNotStarted};
  }
}

}  // namespace testwake::process
