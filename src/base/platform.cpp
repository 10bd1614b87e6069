// The calls that each system spells in its own way.
#include "testwake/base/platform.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sched.h>
#include <sys/vfs.h>
#elif defined(__APPLE__)
#include <sys/mount.h>
#endif

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace testwake {

std::optional<std::uint64_t> files::device_that_stamps_folders([[maybe_unused]] int folder) {
#ifdef __linux__
  constexpr std::array<std::uint32_t, 6> kTrusted{EXT4_SUPER_MAGIC,  XFS_SUPER_MAGIC,
                                                  BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
                                                  TMPFS_MAGIC,       OVERLAYFS_SUPER_MAGIC};
  struct statfs system {};
  if (struct stat status{}; fstat(folder, &status) == 0 && fstatfs(folder, &system) == 0 &&
                            contains(kTrusted, static_cast<std::uint32_t>(system.f_type))) {
    return status.st_dev;
  }
#elif defined(__APPLE__)
  struct statfs system {};
  if (struct stat status{}; fstat(folder, &status) == 0 && fstatfs(folder, &system) == 0 &&
                            std::string_view(system.f_fstypename) == "apfs") {
    return status.st_dev;
  }
#endif
  return std::nullopt;
}

namespace platform {

unsigned count_cores() {
  unsigned cores = std::thread::hardware_concurrency();
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cores = CPU_COUNT(&allowed);
  }
  const std::string limit = files::read("/sys/fs/cgroup/cpu.max").value_or("");
  char* rest = nullptr;
  const unsigned long quota = std::strtoul(limit.c_str(), &rest, 10);
  const unsigned long period = std::strtoul(rest, nullptr, 10);
  if (quota > 0 && period > 0) cores = std::min<unsigned>(cores, (quota + period - 1) / period);
#endif
  return std::max(cores, 1U);
}

int whole_map_flags() {
#ifdef __linux__
  // One call costs less than a fault for every few pages.
  return MAP_PRIVATE | MAP_POPULATE;
#else
  return MAP_PRIVATE;
#endif
}

#ifndef __APPLE__

int open_pipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC); }

int open_socket(int family, int type, int protocol) {
  return socket(family, type | SOCK_CLOEXEC, protocol);
}

int open_socket_pair(std::array<int, 2>& ends) {
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
}

#else

// macOS takes two calls. A command that starts between them does not get the descriptor either,
// since process::Child names all that it passes on.
int open_pipe(std::array<int, 2>& ends) {
  if (pipe(ends.data()) != 0) return -1;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return 0;
}

int open_socket(int family, int type, int protocol) {
  const int made = socket(family, type, protocol);
  if (made >= 0) fcntl(made, F_SETFD, FD_CLOEXEC);
  return made;
}

int open_socket_pair(std::array<int, 2>& ends) {
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return -1;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return 0;
}

#endif

bool rename_unless_taken(int folder, const std::string& from, const std::string& to) {
#ifdef __linux__
  if (renameat2(folder, from.c_str(), folder, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  // Some network file systems lack the flag.
  if (errno != EINVAL) return false;
#elif defined(__APPLE__)
  if (renameatx_np(folder, from.c_str(), folder, to.c_str(), RENAME_EXCL) == 0) return true;
  if (errno != ENOTSUP) return false;
#endif
  if (struct stat there{}; fstatat(folder, to.c_str(), &there, AT_SYMLINK_NOFOLLOW) == 0) {
    errno = EEXIST;
    return false;
  }
  return renameat(folder, from.c_str(), folder, to.c_str()) == 0;
}

}  // namespace platform
}  // namespace testwake
