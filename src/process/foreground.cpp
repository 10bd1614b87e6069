#include "testwake/process/foreground.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "child.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"

namespace testwake::process {
namespace {

volatile sig_atomic_t forked_copy = 0;

void pass_to_copy(int signal) {
  if (forked_copy > 0) kill(forked_copy, signal);
}

}  // namespace

int become(const Strings& arguments, const Environment& environment) {
  constexpr int kCannotStart = 126;
  const Strings variables = assignments_of(environment);
  execve(arguments.front().c_str(), pointers_to(arguments).data(), pointers_to(variables).data());
  log::error(fmt::format("cannot start {}: {}", arguments.front(), std::strerror(errno)));
  return kCannotStart;
}

int run_in_foreground(const Strings& arguments, const Environment& environment,
                      const ChunkSink& output) {
  constexpr int kPauseMilliseconds = 50;
  Pipe pipe;
  Child child(arguments, ".", environment,
              {STDIN_FILENO, output ? pipe.write_end.get() : STDOUT_FILENO, STDERR_FILENO, true});
  pipe.write_end = Descriptor();
  // A process that it leaves behind may hold the pipe open.
  for (pollfd readable{pipe.read_end.get(), POLLIN, 0}; output;) {
    const bool has_ended = child.poll_exit().has_value();
    const int ready = poll(&readable, 1, has_ended ? 0 : kPauseMilliseconds);
    if (ready > 0 ? !pump(readable.fd, output) : ready == 0 && has_ended) break;
  }
  return child.wait();
}

int run_forked(const std::function<int()>& start) {
  const pid_t copy = fork();
  if (copy < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (copy == 0) _exit(start());
  forked_copy = copy;
  struct sigaction action {};
  action.sa_handler = pass_to_copy;
  action.sa_flags = SA_RESTART;
  for (const int signal : kStopSignals) sigaction(signal, &action, nullptr);
  int status = 0;
  const bool has_ended = waitpid(copy, &status, 0) == copy;
  forked_copy = 0;
  if (!has_ended) throw Error(fmt::format("cannot wait for a process: {}", std::strerror(errno)));
  return exit_code_in(status);
}

}  // namespace testwake::process
