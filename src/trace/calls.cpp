#include "calls.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <memory>
#include <unordered_map>
#include <vector>

#include "signal_risk.hpp"

namespace testwake::trace {
namespace {

using Kind = Call::Kind;

constexpr Call kCalls[] = {
    {"open", Kind::Open, -1, 0, 1},
    {"openat", Kind::Open, 0, 1, 2},
    {"openat2", Kind::OpenHow, 0, 1, 2},
    {"creat", Kind::Write, -1, 0},
    {"truncate", Kind::Write, -1, 0},
    {"stat", Kind::Probe, -1, 0},
    {"lstat", Kind::ProbeLink, -1, 0},
    {"newfstatat", Kind::Probe, 0, 1, 3},
    {"statx", Kind::Probe, 0, 1, 2},
    {"access", Kind::Probe, -1, 0},
    {"faccessat", Kind::Probe, 0, 1},
    {"faccessat2", Kind::Probe, 0, 1, 3},
    {"chdir", Kind::Probe, -1, 0},
    {"statfs", Kind::Probe, -1, 0},
    {"getxattr", Kind::Probe, -1, 0},
    {"listxattr", Kind::Probe, -1, 0},
    {"inotify_add_watch", Kind::Probe, -1, 1},
    {"name_to_handle_at", Kind::Probe, 0, 1},
    {"chmod", Kind::Probe, -1, 0},
    {"fchmodat", Kind::Probe, 0, 1},
    {"utimensat", Kind::Touch, 0, 1},
    {"lgetxattr", Kind::ProbeLink, -1, 0},
    {"llistxattr", Kind::ProbeLink, -1, 0},
    {"readlink", Kind::ProbeLink, -1, 0},
    {"readlinkat", Kind::ProbeLink, 0, 1},
    {"execve", Kind::Execute, -1, 0},
    {"execveat", Kind::Execute, 0, 1},
    {"getdents", Kind::List, 0},
    {"getdents64", Kind::List, 0},
    {"mkdir", Kind::Make, -1, 0},
    {"mkdirat", Kind::Make, 0, 1},
    {"mknod", Kind::Make, -1, 0},
    {"mknodat", Kind::Make, 0, 1},
    {"unlink", Kind::Remove, -1, 0},
    {"unlinkat", Kind::Remove, 0, 1},
    {"rmdir", Kind::Remove, -1, 0},
    {"symlink", Kind::Make, -1, 1},
    {"symlinkat", Kind::Make, 1, 2},
    {"rename", Kind::Rename, -1, 1},
    {"renameat", Kind::Rename, 2, 3},
    {"renameat2", Kind::Rename, 2, 3},
    {"link", Kind::Link, -1, 1},
    {"linkat", Kind::Link, 2, 3},
    {"connect", Kind::Connect, -1, 1},
    {"sendto", Kind::Connect, -1, 4},
    {"bind", Kind::Bind, -1, 1},
    {"listen", Kind::Accept},
    {"io_uring_setup", Kind::Ring},
    {"chroot", Kind::Mount},
    {"pivot_root", Kind::Mount},
    {"mount", Kind::Mount},
    {"seccomp", Kind::Listen, -1, -1, 1},
    {"rt_sigaction", Kind::Handle, -1, -1, 1},
    {"kill", Kind::Signal, -1, -1, 1},
    {"tkill", Kind::Signal, -1, -1, 1},
    {"rt_sigqueueinfo", Kind::Signal, -1, -1, 1},
    {"pidfd_send_signal", Kind::Signal, -1, -1, 1},
    {"tgkill", Kind::Signal, -1, -1, 2},
    {"alarm", Kind::Timer},
    {"setitimer", Kind::Timer},
    {"timer_create", Kind::Timer},
    {"prctl", Kind::Name, -1, 1, 0},
};

// Linux 5.19: once a call has been received, only a fatal signal interrupts it.
constexpr unsigned kWaitKillable = 1U << 5U;

void add_rule(scmp_filter_ctx filter, const Call& call) {
  std::vector<scmp_arg_cmp> conditions;
  const auto require = [&](scmp_datum_t mask, scmp_datum_t value) {
    conditions.push_back({static_cast<unsigned>(call.flags), SCMP_CMP_MASKED_EQ, mask, value});
  };
  // Most data is sent on a connection, with no address, and most times are set on an open file.
  if (call.kind == Kind::Connect || call.kind == Kind::Touch)
    conditions.push_back({static_cast<unsigned>(call.path), SCMP_CMP_NE, 0});
  if (call.kind == Kind::Listen)
    require(SECCOMP_FILTER_FLAG_NEW_LISTENER, SECCOMP_FILTER_FLAG_NEW_LISTENER);
  if (call.kind == Kind::Name) require(UINT32_MAX, PR_SET_NAME);
  if (call.kind == Kind::Handle || call.kind == Kind::Signal) {
    const scmp_datum_t untrapped = call.kind == Kind::Signal ? SIGURG : 0;
    conditions.push_back({static_cast<unsigned>(call.flags), SCMP_CMP_NE, untrapped});
  }
  const auto add = [&] {
    seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, seccomp_syscall_resolve_name(call.name),
                           conditions.size(), conditions.data());
  };
  // Libraries spell fstat with a descriptor and this flag alone, after nearly every open.
  if (call.kind == Kind::Probe && call.flags >= 0) {
    const scmp_datum_t here = static_cast<std::uint32_t>(AT_FDCWD);
    conditions = {{static_cast<unsigned>(call.folder), SCMP_CMP_MASKED_EQ, UINT32_MAX, here}};
    add();
    for (const scmp_datum_t flag : {AT_SYMLINK_NOFOLLOW, AT_NO_AUTOMOUNT}) {
      conditions.clear();
      require(flag, flag);
      add();
    }
    conditions.clear();
    require(AT_EMPTY_PATH, 0);
  }
  if (call.kind != Kind::Handle) return add();
  for (const scmp_datum_t signal : kFollowedSignals) {
    conditions.push_back({0, SCMP_CMP_MASKED_EQ, UINT32_MAX, signal});
    add();
    conditions.pop_back();
  }
}

// Exported, so that it is built once and can be loaded with flags that libseccomp 2.5 lacks.
std::vector<sock_filter> compile_filter() {
  const std::unique_ptr<void, void (*)(scmp_filter_ctx)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                                seccomp_release);
  const Descriptor file(memfd_create("filter", MFD_CLOEXEC));
  if (!filter || !file) return {};
  seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
  // A 32-bit program is trapped only to learn that the record is incomplete.
  if (seccomp_arch_native() == SCMP_ARCH_X86_64) seccomp_arch_add(filter.get(), SCMP_ARCH_X86);
  if (seccomp_arch_native() == SCMP_ARCH_AARCH64) seccomp_arch_add(filter.get(), SCMP_ARCH_ARM);
  for (const auto& call : kCalls) add_rule(filter.get(), call);
  if (seccomp_export_bpf(filter.get(), file.get()) != 0) return {};
  const std::string bytes = files::read_part(file.get()).value_or("");
  std::vector<sock_filter> program(bytes.size() / sizeof(sock_filter));
  bytes.copy(reinterpret_cast<char*>(program.data()), program.size() * sizeof(sock_filter));
  return program;
}

}  // namespace

const Call* call_numbered(std::uint32_t architecture, int number) {
  static const auto by_number = [] {
    std::unordered_map<int, const Call*> calls;
    for (const auto& call : kCalls) calls[seccomp_syscall_resolve_name(call.name)] = &call;
    return calls;
  }();
  const auto found = by_number.find(number);
  return architecture == seccomp_arch_native() && found != by_number.end() ? found->second
                                                                           : nullptr;
}

Installed install_filter() {
  static std::vector<sock_filter> program = compile_filter();
  if (program.empty()) return {.failure = "libseccomp could not build the filter"};
  const sock_fprog loaded{static_cast<unsigned short>(program.size()), program.data()};
  // Without SPEC_ALLOW, some kernels slow filtered processes down to guard against Spectre.
  unsigned flags =
      SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | kWaitKillable;
  Installed installed;
  while (true) {
    installed.listener =
        Descriptor(static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &loaded)));
    if (installed.listener) return installed;
    if (errno == EINVAL && (flags & kWaitKillable) != 0) {
      flags &= ~kWaitKillable;
    } else if (errno == EACCES && !installed.dropped_privileges) {
      installed.dropped_privileges = true;
      prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    } else {
      installed.failure = errno == EBUSY
                              ? "something else, such as an outer testwake, is tracing already"
                              : fmt::format("the system refuses seccomp: {}", std::strerror(errno));
      return installed;
    }
  }
}

}  // namespace testwake::trace
