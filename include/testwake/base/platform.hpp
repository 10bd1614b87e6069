// What POSIX has no call for. Each answer has a safe form for a system that cannot give it.
// What Linux tells through /proc is in src/base/linux, and for other systems in src/base/portable.
#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "testwake/base/files.hpp"

namespace testwake::platform {

// Within this process's affinity and quota, where those are known. At least 1.
unsigned count_cores();

// For a private mapping of a file that will all be read.
int whole_map_flags();

// As pipe(), socket() and a local socketpair(), but what they open is closed by exec.
int open_pipe(std::array<int, 2>& ends);
int open_socket(int family, int type, int protocol);
int open_socket_pair(std::array<int, 2>& ends);

// Whether a path may lead to a file whose name has other capitals.
bool may_ignore_case();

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
// NAME=VALUE for each variable that it was started with. Empty where those cannot be read.
Strings variables_of(pid_t process);
// With its standard output or standard error. False where that cannot be seen.
bool writes_to_pipe(pid_t process, std::uint64_t inode);

// Within one open folder. False, with errno set, if it fails or something has the new name already.
bool rename_unless_taken(int folder, const std::string& from, const std::string& to);

}  // namespace testwake::platform
