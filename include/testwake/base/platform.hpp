// What POSIX has no call for. Each answer has a safe form for a system that cannot give it.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "testwake/base/files.hpp"

namespace testwake::platform {

// Within this process's affinity and quota, where those are known. At least 1.
unsigned count_cores();

// For a private mapping of a file that will all be read.
int whole_map_flags();

// The running program's own file, and its stamp. The path is empty if it is not known.
const std::string& own_program();
std::optional<FileStamp> program_stamp();

// The files that standard output and standard error go to, also through a `| tee FILE`.
Strings output_places();

// Becomes readable when the child ends. Without one, the caller must poll.
Descriptor exit_descriptor(pid_t child);

struct Process {
  pid_t id;
  pid_t parent;
  pid_t session;
  // Tells a process from a later one with its id.
  std::string started;
};
// Empty where they cannot be listed.
std::vector<Process> living_processes();

// Within one open folder. False, with errno set, if it fails or something has the new name already.
bool rename_unless_taken(int folder, const std::string& from, const std::string& to);

}  // namespace testwake::platform
