// Preloaded into testwake, and not into what it starts. It counts the calls that change a file.
//
//   TESTWAKE_FAULT="WHAT CALL SECONDS"
//
// At call number CALL, WHAT is `kill` (a write is left half done), `full` (so is this one, and
// later writes find no room) or `clock` (from then on, the wall clock is off by SECONDS).
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static char what[8];
static long chosen_call;
static long seconds;
static atomic_long calls;

__attribute__((constructor)) static void read_orders(void) {
  sscanf(getenv("TESTWAKE_FAULT"), "%7s %ld %ld", what, &chosen_call, &seconds);
  unsetenv("LD_PRELOAD");
}

static int is_due(const char* fault, long call) {
  return call >= chosen_call && strcmp(what, fault) == 0;
}

static void count_call(void) {
  if (is_due("kill", ++calls)) kill(getpid(), SIGKILL);
}

static ssize_t write_with(long number, int file, const void* bytes, size_t size, off_t offset) {
  struct stat status;
  if (file <= STDERR_FILENO || fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
    return syscall(number, file, bytes, size, offset);
  const long call = ++calls;
  if (is_due("full", call) && call > chosen_call) return errno = ENOSPC, -1;
  if (is_due("full", call) || is_due("kill", call)) size /= 2;
  const ssize_t written = syscall(number, file, bytes, size, offset);
  if (is_due("kill", call)) kill(getpid(), SIGKILL);
  return written;
}

ssize_t write(int file, const void* bytes, size_t size) {
  return write_with(SYS_write, file, bytes, size, 0);
}

// SQLite's.
ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  return write_with(SYS_pwrite64, file, bytes, size, offset);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  count_call();
  return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int renameat(int from_folder, const char* from, int to_folder, const char* to) {
  return renameat2(from_folder, from, to_folder, to, 0);
}

int rename(const char* from, const char* to) { return renameat(AT_FDCWD, from, AT_FDCWD, to); }

int unlinkat(int folder, const char* path, int flags) {
  count_call();
  return (int)syscall(SYS_unlinkat, folder, path, flags);
}

int unlink(const char* path) { return unlinkat(AT_FDCWD, path, 0); }

int ftruncate(int file, off_t size) {
  count_call();
  return (int)syscall(SYS_ftruncate, file, size);
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int code = (int)syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME && is_due("clock", calls)) time->tv_sec += seconds;
  return code;
}
