// A started process, and the system calls that manage it.
#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <optional>
#include <string>

#include "testwake/base/environment.hpp"
#include "testwake/base/files.hpp"

namespace testwake::process {

// As a shell reports a program that it cannot find.
inline constexpr int kNotStarted = 127;
// The signals that ask a process to end.
inline constexpr std::array kStopSignals{SIGINT, SIGTERM, SIGQUIT, SIGHUP};

// Of waitpid()'s status, as a shell reports it.
int exit_code_in(int status);

struct Pipe {
  // Throws Error.
  Pipe();

  Descriptor read_end;
  Descriptor write_end;
};

// As exec takes them. The pointers lead into `strings`.
std::vector<char*> pointers_to(const Strings& strings);
Strings assignments_of(const Environment& environment);

// One read from a pipe that poll() found ready. False at its end.
bool pump(int descriptor, const ChunkSink& sink);

class Child {
 public:
  // A negative descriptor stands for /dev/null.
  struct Streams {
    int in = -1;
    int out = -1;
    int err = -1;
    bool shares_session = false;
  };

  // Starts `arguments[0]`, a path, as the leader of a new session unless it shares ours. Throws
  // Error. The starter is given the bare spawn, which allocates nothing.
  using Starter = std::function<void(const std::function<void()>&)>;
  Child(
      const Strings& arguments, const std::string& folder, const Environment& environment,
      Streams streams,
      const Starter& starter = [](const std::function<void()>& spawn) { spawn(); });

  pid_t id() const { return id_; }
  // Readable once the process has ended; negative where the system has no such thing.
  int exit_descriptor() const { return exit_descriptor_.get(); }
  // The exit code as a shell reports it, if the process has ended.
  std::optional<int> poll_exit();
  int wait();

 private:
  std::optional<int> reap(int flags);

  pid_t id_ = 0;
  Descriptor exit_descriptor_;
  std::optional<int> code_;
};

}  // namespace testwake::process
