// Where there is no /proc, what is read from it comes back empty.
#include "testwake/base/platform.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#endif

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "testwake/base/path.hpp"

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
#endif
  return std::nullopt;
}

namespace platform {
namespace {

pid_t to_id(std::string_view digits) {
  return static_cast<pid_t>(std::strtol(std::string(digits).c_str(), nullptr, 10));
}

// The files of a `| tee FILE` that reads this pipe.
Strings teed_files(const std::string& pipe) {
  const std::string siblings =
      files::read(fmt::format("/proc/{0}/task/{0}/children", getppid())).value_or("");
  Strings found;
  for (const auto id : text::words(siblings)) {
    if (files::link_target(fmt::format("/proc/{}/fd/0", id)) != pipe) continue;
    const std::string line = files::read(fmt::format("/proc/{}/cmdline", id)).value_or("");
    const auto words = text::split(line, '\0');
    const auto folder = files::link_target(fmt::format("/proc/{}/cwd", id));
    if (words.empty() || path::name(words.front()) != "tee" || !folder) continue;
    for (size_t at = 1; at < words.size(); ++at) {
      if (!words[at].starts_with('-')) found.push_back(path::join(*folder, words[at]));
    }
  }
  return found;
}

}  // namespace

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

const std::string& own_program() {
  static const std::string program = files::link_target("/proc/self/exe").value_or("");
  return program;
}

std::optional<FileStamp> program_stamp() { return files::stamp("/proc/self/exe"); }

Strings output_places() {
  Strings places;
  for (const char* stream : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
    const std::string target = files::link_target(stream).value_or("");
    for (auto& file : target.starts_with("pipe:") ? teed_files(target) : Strings{target}) {
      places.push_back(std::move(file));
    }
  }
  return places;
}

Descriptor exit_descriptor([[maybe_unused]] pid_t child) {
#ifdef SYS_pidfd_open
  return Descriptor(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
#else
  return {};
#endif
}

std::vector<Process> living_processes() {
  constexpr size_t kStartTimeField = 19;
  std::vector<Process> found;
  for (const auto& name : files::names_in("/proc")) {
    if (to_id(name) <= 0) continue;
    const std::string status = files::read("/proc/" + name + "/stat").value_or("");
    const auto fields = text::words(std::string_view(status).substr(status.rfind(')') + 1));
    if (fields.size() <= kStartTimeField || fields[0] == "Z") continue;
    found.push_back(
        {to_id(name), to_id(fields[1]), to_id(fields[3]), std::string(fields[kStartTimeField])});
  }
  return found;
}

bool rename_unless_taken(int folder, const std::string& from, const std::string& to) {
#ifdef __linux__
  if (renameat2(folder, from.c_str(), folder, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  // Some network file systems lack the flag.
  if (errno != EINVAL) return false;
#endif
  if (struct stat there{}; fstatat(folder, to.c_str(), &there, AT_SYMLINK_NOFOLLOW) == 0) {
    errno = EEXIST;
    return false;
  }
  return renameat(folder, from.c_str(), folder, to.c_str()) == 0;
}

}  // namespace platform
}  // namespace testwake
