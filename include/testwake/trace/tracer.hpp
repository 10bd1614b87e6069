// Traces what a command and all its children read, by seccomp user notification.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "testwake/base/environment.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/trace.hpp"

namespace testwake::trace {

struct Scope {
  // Absolute, with no symlinks.
  std::string top;
  // The workspace root, from the top.
  std::string prefix;
  FileTree tree;
  // The commands' own.
  const Environment& environment;
  // The checkout's git folder, and the one that its worktrees share.
  Strings git_folders;
  // Where the command starts. Absolute.
  std::string folder;
  // A runner's adapter says whose reads are whose.
  bool follows_marks = false;
  // Answers the mark `judge`, on the tracer's thread. It must not throw.
  std::function<void()> judge;
};

// Why nothing can be traced on this system; empty if it can.
const std::string& unavailable();

// For one command. What it sees is added to `trace`, which must not be read until finish().
class Tracer {
 public:
  Tracer(const Scope& scope, Trace& trace);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  // Calls `spawn` so that the process it starts is traced, or else untraced with the trace
  // marked incomplete. `spawn` must not allocate.
  void start(const std::function<void()>& spawn);

  struct Effect {
    // How tracing may have made the command fail; empty if it cannot have.
    std::string may_fail;
    // It surely ran otherwise than it would have, so that a pass proves nothing either.
    bool changed = false;
    // At most about this much of its time was spent waiting for the tracer.
    double seconds = 0;
  };
  // Processes that are left keep working, untraced.
  Effect finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace testwake::trace
