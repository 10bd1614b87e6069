#include "testwake/trace/probe.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <future>

#include "testwake/trace/tracer.hpp"

namespace testwake::trace {
namespace {

// A policy may refuse a listener, and so does another tracer. The filter ends with its thread.
bool listener_is_granted() {
  sock_filter allow_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  sock_fprog program{1, &allow_all};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  const Descriptor listener(static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program)));
  return static_cast<bool>(listener);
}

}  // namespace

bool is_built_in() { return true; }

bool can_trace() {
  static const bool possible =
      std::async(std::launch::async, listener_is_granted).get() && unavailable().empty();
  return possible;
}

}  // namespace testwake::trace
