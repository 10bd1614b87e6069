#include "child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "testwake/base/error.hpp"
#include "testwake/base/platform.hpp"

namespace testwake::process {
namespace {

void redirect(posix_spawn_file_actions_t& actions, int from, int to) {
  if (from >= 0) {
    posix_spawn_file_actions_adddup2(&actions, from, to);
  } else {
    posix_spawn_file_actions_addopen(&actions, to, "/dev/null", O_RDWR, 0);
  }
}

// What this process was given, such as make's job server, passes on. What libraries open later does
// not: libcurl leaves sockets open across exec.
constexpr int kMostProbed = 256;

#ifdef __APPLE__

// Closes all that no file action names.
constexpr short kClosesTheRest = POSIX_SPAWN_CLOEXEC_DEFAULT;

const std::array<bool, kMostProbed> is_given = []() noexcept {
  std::array<bool, kMostProbed> given{};
  for (int number = STDERR_FILENO + 1; number < kMostProbed; ++number)
    given[number] = fcntl(number, F_GETFD) == 0;
  return given;
}();

void pass_on_given_descriptors(posix_spawn_file_actions_t& actions) {
  for (int number = 0; number < kMostProbed; ++number) {
    if (is_given[number]) posix_spawn_file_actions_addinherit_np(&actions, number);
  }
}

#else

constexpr short kClosesTheRest = 0;

const int first_own_descriptor = []() noexcept {
  std::array<pollfd, kMostProbed> all{};
  for (int number = 0; number < kMostProbed; ++number) all[number].fd = number;
  if (poll(all.data(), all.size(), 0) < 0) return kMostProbed;
  int first = kMostProbed;
  while (first > STDERR_FILENO + 1 && (all[first - 1].revents & POLLNVAL) != 0) --first;
  return first;
}();

void pass_on_given_descriptors([[maybe_unused]] posix_spawn_file_actions_t& actions) {
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 34
  posix_spawn_file_actions_addclosefrom_np(&actions, first_own_descriptor);
#endif
}

#endif

}  // namespace

std::vector<char*> pointers_to(const Strings& strings) {
  std::vector<char*> pointers;
  for (const auto& each : strings) pointers.push_back(const_cast<char*>(each.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Strings assignments_of(const Environment& environment) {
  Strings assignments;
  for (const auto& [name, value] : environment.all())
    assignments.push_back(fmt::format("{}={}", name, value));
  return assignments;
}

int exit_code_in(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (platform::open_pipe(ends) != 0) {
    throw Error(fmt::format("cannot make a pipe: {}; try a lower -j", std::strerror(errno)));
  }
  read_end = Descriptor(ends[0]);
  write_end = Descriptor(ends[1]);
}

bool pump(int descriptor, const ChunkSink& sink) {
  std::array<char, 64 * 1024> buffer;
  const ssize_t got = read(descriptor, buffer.data(), buffer.size());
  if (got > 0) sink({buffer.data(), static_cast<size_t>(got)});
  return got > 0 || (got < 0 && errno == EINTR);
}

Child::Child(const Strings& arguments, const std::string& folder, const Environment& environment,
             Streams streams, const Starter& starter) {
  const Strings variables = assignments_of(environment);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  redirect(actions, streams.in, STDIN_FILENO);
  redirect(actions, streams.out, STDOUT_FILENO);
  redirect(actions, streams.err, STDERR_FILENO);
  pass_on_given_descriptors(actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

  // With no terminal of its own, a test that prompts on /dev/tty fails instead of hanging.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  constexpr short kApart = POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(
      &attributes, static_cast<short>(kClosesTheRest | (streams.shares_session ? 0 : kApart)));

  const auto words = pointers_to(arguments);
  const auto settings = pointers_to(variables);
  int error = 0;
  starter([&] {
    error = posix_spawn(&id_, words.front(), &actions, &attributes, words.data(), settings.data());
  });
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Error(
        fmt::format("cannot start {} in {}: {}", arguments.front(), folder, std::strerror(error)));
  }
  exit_descriptor_ = platform::exit_descriptor(id_);
}

std::optional<int> Child::poll_exit() { return reap(WNOHANG); }

int Child::wait() {
  while (!reap(0)) {
  }
  return *code_;
}

std::optional<int> Child::reap(int flags) {
  if (code_) return code_;
  int status = 0;
  const pid_t ended = waitpid(id_, &status, flags);
  if (ended == id_) code_ = exit_code_in(status);
  // A result that was lost is not a pass.
  if (ended < 0 && errno != EINTR) code_ = kNotStarted;
  return code_;
}

}  // namespace testwake::process
