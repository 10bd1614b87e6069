#include "testwake/process/detach.hpp"

#include <sys/resource.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include <algorithm>

namespace testwake::process {

void detach(int socket) {
  if (setsid() < 0 || fork() != 0 || chdir("/") != 0) _exit(0);
#ifdef __SANITIZE_ADDRESS__
  // The sanitizer spins for ever on a lock of its own that another thread held at the fork.
  const rlimit seconds{5, 5};
  setrlimit(RLIMIT_CPU, &seconds);
#endif
  dup2(socket, STDIN_FILENO);
#ifdef SYS_close_range
  if (syscall(SYS_close_range, 1, ~0U, 0) == 0) return;
#endif
  constexpr long kMostClosed = 1L << 16;
  for (long number = std::min(sysconf(_SC_OPEN_MAX), kMostClosed); number > 0; --number)
    close(static_cast<int>(number));
}

}  // namespace testwake::process
