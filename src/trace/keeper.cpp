#include "keeper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <optional>

#include "testwake/process/detach.hpp"

namespace testwake::trace {
namespace {

// A slot is named by the listener's number in testwake.
constexpr int kSlots = 1024;
constexpr int kMostHeld = 4096;
// Orders the threads that use a slot in turn. Else only the kernel's reuse of the number would.
std::array<std::atomic<bool>, kSlots> slots_in_use;

// A slot's number, with a listener to hold or else without, to take that slot's over.
struct Message {
  Message() {
    header.msg_iov = &body;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  int slot = 0;
  iovec body{&slot, sizeof slot};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

// It runs in a fork of a process with threads, so it keeps to system calls and its stack.
class Service {
 public:
  explicit Service(const seccomp_notif* slots) : slots_(slots) {
    polled_[0] = {STDIN_FILENO, POLLIN, 0};
  }

  void run() {
    while (polled_[0].fd >= 0 || count_ > 1) {
      if (poll(polled_.data(), count_, -1) < 0) continue;
      for (nfds_t at = count_ - 1; at > 0; --at) serve(at);
      if (polled_[0].revents != 0) read_message();
    }
  }

  // A child that has not come to its exec holds the socket open, so testwake's end is polled too.
  void watch_owner(int descriptor) {
    polled_[count_] = {descriptor, POLLIN, 0};
    slot_of_[count_++] = kOwner;
  }

 private:
  static constexpr int kOwner = -1;

  void serve(nfds_t at) {
    const pollfd listener = polled_[at];
    const bool is_owner = slot_of_[at] == kOwner;
    if (is_owner && listener.revents != 0) shutdown(STDIN_FILENO, SHUT_RD);
    if (!is_owner && (listener.revents & POLLIN) != 0) {
      seccomp_notif call{};
      if (ioctl(listener.fd, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) answer(listener.fd, call.id);
    } else if (listener.revents != 0) {
      close(listener.fd);
      polled_[at] = polled_[--count_];
      slot_of_[at] = slot_of_[count_];
    }
  }

  void read_message() {
    Message message;
    const ssize_t got = recvmsg(STDIN_FILENO, &message.header, 0);
    if (got < 0 && errno == EINTR) return;
    if (got <= 0) polled_[0].fd = -1;
    if (const cmsghdr* rights = got > 0 ? CMSG_FIRSTHDR(&message.header) : nullptr) {
      int listener = -1;
      std::memcpy(&listener, CMSG_DATA(rights), sizeof listener);
      if (count_ == kMostHeld) return static_cast<void>(close(listener));
      // With no events asked for, poll() tells only that its last process has gone.
      polled_[count_] = {listener, 0, 0};
      slot_of_[count_++] = message.slot;
      return;
    }
    for (nfds_t at = 1; at < count_; ++at) {
      if (polled_[at].events != 0 || (got > 0 && slot_of_[at] != message.slot)) continue;
      if (got <= 0) answer(polled_[at].fd, slots_[slot_of_[at]].id);
      polled_[at].events = POLLIN;
    }
  }

  const seccomp_notif* slots_;
  std::array<pollfd, kMostHeld> polled_{};
  std::array<int, kMostHeld> slot_of_{};
  nfds_t count_ = 1;
};

[[noreturn]] void become_keeper(int socket, const seccomp_notif* slots, pid_t owner) {
  process::detach(socket);
  for (const int number : {SIGINT, SIGTERM, SIGQUIT, SIGHUP}) std::signal(number, SIG_DFL);
  Service service(slots);
  if (const long ending = syscall(SYS_pidfd_open, owner, 0); ending >= 0) {
    service.watch_owner(static_cast<int>(ending));
  } else if (errno == ESRCH) {
    shutdown(STDIN_FILENO, SHUT_RD);
  }
  service.run();
  _exit(0);
}

}  // namespace

bool answer(int listener, std::uint64_t id, int error) {
  seccomp_notif_resp response{.id = id, .error = -error};
  if (error == 0) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  int code = 0;
  do {
    code = ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
  } while (code != 0 && errno == EINTR);
  return code == 0;
}

Keeper* Keeper::instance() {
  static std::optional<Keeper> keeper = []() -> std::optional<Keeper> {
    void* shared = mmap(nullptr, kSlots * sizeof(seccomp_notif), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    std::array<int, 2> ends{};
    if (shared == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      return std::nullopt;
    }
    auto* slots = static_cast<seccomp_notif*>(shared);
    const pid_t owner = getpid();
    const pid_t child = fork();
    if (child == 0) become_keeper(ends[1], slots, owner);
    close(ends[1]);
    if (child > 0) waitpid(child, nullptr, 0);
    return Keeper(ends[0], slots);
  }();
  return keeper ? &*keeper : nullptr;
}

seccomp_notif* Keeper::hold(int listener) {
  if (listener >= kSlots) return nullptr;
  slots_in_use[listener].exchange(true);
  Message message;
  message.slot = listener;
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof listener);
  std::memcpy(CMSG_DATA(rights), &listener, sizeof listener);
  return sendmsg(socket_, &message.header, MSG_NOSIGNAL) > 0 ? &slots_[listener] : nullptr;
}

void Keeper::hand_over(int listener) {
  slots_in_use[listener] = false;
  send(socket_, &listener, sizeof listener, MSG_NOSIGNAL);
}

}  // namespace testwake::trace
