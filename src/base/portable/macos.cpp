// What macOS tells of processes.
#ifdef __APPLE__

#include <fcntl.h>
#include <mach-o/dyld.h>
#include <sys/event.h>
#include <sys/proc.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>

#include "testwake/base/platform.hpp"

namespace testwake::platform {
namespace {

// Empty if it is refused.
std::string ask_kernel(std::array<int, 3> question) {
  std::string answer;
  for (size_t size = 0;
       sysctl(question.data(), question.size(), nullptr, &size, nullptr, 0) == 0;) {
    // The answer may grow between the two calls.
    answer.resize(size += size / 4 + PATH_MAX);
    if (sysctl(question.data(), question.size(), answer.data(), &size, nullptr, 0) == 0)
      return answer.substr(0, size);
    if (errno != ENOMEM) break;
  }
  return "";
}

}  // namespace

bool may_ignore_case() { return true; }

const std::string& own_program() {
  static const std::string program = [] {
    std::array<char, PATH_MAX> started_as{};
    std::uint32_t size = started_as.size();
    if (_NSGetExecutablePath(started_as.data(), &size) != 0) return std::string();
    return files::real_path(started_as.data()).value_or("");
  }();
  return program;
}

// Taken once, since an upgrade may put another file at the path.
std::optional<FileStamp> program_stamp() {
  static const auto stamp = files::stamp(own_program());
  return stamp;
}

// The reader of a pipe is not looked for.
Strings output_places() {
  Strings places;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (std::array<char, PATH_MAX> place{}; fcntl(stream, F_GETPATH, place.data()) == 0)
      places.emplace_back(place.data());
  }
  return places;
}

Descriptor exit_descriptor(pid_t child) {
  Descriptor queue(kqueue());
  struct kevent ending {};
  EV_SET(&ending, child, EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, nullptr);
  if (!queue || kevent(queue.get(), &ending, 1, nullptr, 0, nullptr) != 0) return {};
  return queue;
}

std::vector<Process> living_processes() {
  const std::string all = ask_kernel({CTL_KERN, KERN_PROC, KERN_PROC_ALL});
  std::vector<Process> found;
  for (size_t at = 0; at + sizeof(kinfo_proc) <= all.size(); at += sizeof(kinfo_proc)) {
    kinfo_proc each{};
    std::memcpy(&each, all.data() + at, sizeof each);
    const pid_t id = each.kp_proc.p_pid;
    if (id <= 0 || each.kp_proc.p_stat == SZOMB) continue;
    const timeval& started = each.kp_proc.p_starttime;
    found.push_back({id, each.kp_eproc.e_ppid, getsid(id),
                     std::to_string(started.tv_sec) + '.' + std::to_string(started.tv_usec)});
  }
  return found;
}

// The answer holds the number of arguments, the program's path, the arguments and the variables.
Strings variables_of(pid_t process) {
  const std::string all = ask_kernel({CTL_KERN, KERN_PROCARGS2, process});
  unsigned arguments = 0;
  if (all.size() < sizeof arguments) return {};
  std::memcpy(&arguments, all.data(), sizeof arguments);
  size_t at = all.find_first_not_of('\0', all.find('\0', sizeof arguments));
  for (; arguments > 0 && at < all.size(); --arguments) at += std::strlen(all.c_str() + at) + 1;
  Strings variables;
  for (; at < all.size() && all[at] != '\0'; at += variables.back().size() + 1)
    variables.emplace_back(all.c_str() + at);
  return variables;
}

// The two ends of a pipe have different inodes.
bool writes_to_pipe(pid_t /*process*/, std::uint64_t /*inode*/) { return false; }

}  // namespace testwake::platform

#endif
