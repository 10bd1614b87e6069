// A self-contained build links this in place of arc4random, which libstdc++'s random_device calls.
// It came with glibc 2.36, and is all that would keep the binary from starting on Ubuntu 22.04.
#ifdef __linux__

#include <sys/random.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "testwake/base/files.hpp"

extern "C" std::uint32_t testwake_random_word() {
  std::uint32_t word = 0;
  if (getrandom(&word, sizeof word, 0) == sizeof word) return word;
  // A sandbox may refuse the call. This is what glibc does then.
  const std::string bytes = testwake::files::read_start("/dev/urandom", sizeof word);
  if (bytes.size() != sizeof word) std::abort();
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

#endif
