// The least that testwake can work with: its own path, and nothing about other processes.
#ifndef __APPLE__

#include <sys/auxv.h>

#include "testwake/base/platform.hpp"

namespace testwake::platform {

// Nothing is known of the file systems.
bool may_ignore_case() { return true; }

const std::string& own_program() {
  static const std::string program = [] {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the call gives every value as a number.
    const auto* started_as = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    return started_as == nullptr ? "" : files::real_path(started_as).value_or("");
  }();
  return program;
}

// Taken once, since an upgrade may put another file at the path.
std::optional<FileStamp> program_stamp() {
  static const auto stamp = files::stamp(own_program());
  return stamp;
}

Strings output_places() { return {}; }

Descriptor exit_descriptor(pid_t /*child*/) { return {}; }

std::vector<Process> living_processes() { return {}; }

Strings variables_of(pid_t /*process*/) { return {}; }

bool writes_to_pipe(pid_t /*process*/, std::uint64_t /*inode*/) { return false; }

}  // namespace testwake::platform

#endif
