#include "reaper.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <map>
#include <set>

#include "testwake/base/log.hpp"
#include "testwake/base/platform.hpp"
#include "testwake/process/detach.hpp"

namespace testwake::process {
namespace {

struct CommandEvent {
  enum class Kind : std::uint64_t { Starting, Started, Ended };
  Kind kind = Kind::Ended;
  std::uint64_t serial = 0;
  // The output pipe's inode for Starting, and the process id for Started.
  std::uint64_t pid_or_pipe = 0;
};

// A child in a group of its own, as `timeout` makes, is part of the command. A process that began
// a session, or left the group and lost its parent, is a daemon.
void kill_command(pid_t leader, const std::vector<platform::Process>& processes) {
  std::set<pid_t> members;
  for (size_t before = SIZE_MAX; before != members.size();) {
    before = members.size();
    for (const auto& each : processes) {
      if (each.session == leader && (members.contains(each.parent) || getpgid(each.id) == leader))
        members.insert(each.id);
    }
  }
  std::set<pid_t> groups{leader};
  for (const pid_t id : members) groups.insert(getpgid(id));
  for (const pid_t group : groups) {
    if (group > 1) kill(-group, SIGKILL);
  }
}

void kill_commands(const std::map<std::uint64_t, CommandEvent>& commands) {
  std::set<pid_t> leaders;
  for (const auto& [serial, event] : commands) {
    if (event.kind == CommandEvent::Kind::Started)
      leaders.insert(static_cast<pid_t>(event.pid_or_pipe));
  }
  // Their locks are free already, so they must not go on while the processes are listed.
  for (const pid_t leader : leaders) kill(-leader, SIGSTOP);
  const auto processes = platform::living_processes();
  for (const auto& [serial, event] : commands) {
    if (event.kind != CommandEvent::Kind::Starting) continue;
    for (const auto& each : processes) {
      if (each.id == each.session && platform::writes_to_pipe(each.id, event.pid_or_pipe))
        leaders.insert(each.id);
    }
  }
  for (const pid_t leader : leaders) kill_command(leader, processes);
}

[[noreturn]] void become_reaper(int socket) {
  detach(socket);
#ifdef __linux__
  // `killall testwake` must not take it along.
  prctl(PR_SET_NAME, "test-reaper");
#endif
  for (const int number : {SIGINT, SIGTERM, SIGQUIT, SIGHUP}) std::signal(number, SIG_IGN);
  std::map<std::uint64_t, CommandEvent> commands;
  for (CommandEvent event; recv(STDIN_FILENO, &event, sizeof event, MSG_WAITALL) == sizeof event;) {
    commands[event.serial] = event;
    if (event.kind == CommandEvent::Kind::Ended) commands.erase(event.serial);
  }
  if (!commands.empty()) kill_commands(commands);
  _exit(0);
}

int start_reaper() {
  std::array<int, 2> ends{};
  if (platform::open_socket_pair(ends) != 0) return -1;
  const pid_t child = fork();
  if (child == 0) become_reaper(ends[1]);
  close(ends[1]);
  if (child > 0) waitpid(child, nullptr, 0);
  return ends[0];
}

void tell_reaper(const CommandEvent& event) {
  static const int socket = start_reaper();
  if (send(socket, &event, sizeof event, MSG_NOSIGNAL) < 0)
    log::warn(
        "if testwake is killed, its commands will run on: the process that ends them is gone");
}

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> serial = 0;
  return serial++;
}

}  // namespace

KillGuard::KillGuard(int output_pipe) : serial_(next_serial()) {
  struct stat status {};
  fstat(output_pipe, &status);
  tell_reaper({CommandEvent::Kind::Starting, serial_, status.st_ino});
}

KillGuard::~KillGuard() { tell_reaper({CommandEvent::Kind::Ended, serial_}); }

void KillGuard::started(pid_t leader) const {
  tell_reaper({CommandEvent::Kind::Started, serial_, static_cast<std::uint64_t>(leader)});
}

}  // namespace testwake::process
