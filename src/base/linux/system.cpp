// What Linux tells of processes. Where /proc is not mounted, those answers are empty.
#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "testwake/base/path.hpp"
#include "testwake/base/platform.hpp"

namespace testwake::platform {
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

bool may_ignore_case() { return false; }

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

Strings variables_of(pid_t process) {
  const std::string all = files::read(fmt::format("/proc/{}/environ", process)).value_or("");
  const auto variables = text::split(all, '\0');
  return {variables.begin(), variables.end()};
}

bool writes_to_pipe(pid_t process, std::uint64_t inode) {
  return std::ranges::any_of(std::array{STDOUT_FILENO, STDERR_FILENO}, [&](int stream) {
    return files::link_target(fmt::format("/proc/{}/fd/{}", process, stream)) ==
           fmt::format("pipe:[{}]", inode);
  });
}

}  // namespace testwake::platform
