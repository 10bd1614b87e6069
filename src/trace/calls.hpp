// The system calls that are traced, and the filter that traps them.
#pragma once

#include <cstdint>
#include <string>

#include "testwake/base/files.hpp"

namespace testwake::trace {

struct Call {
  enum class Kind : std::uint8_t {
    Open,
    // openat2, whose flags lie behind a pointer.
    OpenHow,
    Probe,
    // Also readlink, since a symlink's presence includes its target.
    ProbeLink,
    Execute,
    List,
    Write,
    // It sets a file's times.
    Touch,
    // It fails where something is already.
    Make,
    Remove,
    // The path is the target, and the argument before its folder the source.
    Rename,
    Link,
    // `path` is the position of the address.
    Connect,
    Bind,
    Accept,
    Ring,
    // After it, a path may mean one thing to the process and another to the tracer.
    Mount,
    Listen,
    // `flags` is the position of the new action.
    Handle,
    // `flags` is the position of the signal.
    Signal,
    Timer,
    // A thread takes a name. `path` is the position of that.
    Name,
  };

  const char* name;
  Kind kind;
  // Positions among the arguments; negative for none.
  int folder = -1;
  int path = -1;
  int flags = -1;
};

// Null for a call of another architecture.
const Call* call_numbered(std::uint32_t architecture, int number);

struct Installed {
  Descriptor listener;
  // The system asked for a promise that setuid programs gain nothing.
  bool dropped_privileges = false;
  std::string failure;
};

// For the calling thread alone, and what it starts. It cannot be undone.
Installed install_filter();

}  // namespace testwake::trace
