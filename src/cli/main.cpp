#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "arguments.hpp"
#include "testwake/base/log.hpp"
#include "testwake/tools/units.hpp"

namespace {

// Or the next file to be opened would take the number, and with it the output.
void fill_closed_streams() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

// Left alone, glibc raises this limit at the first large block that is freed, and keeps later ones.
void give_back_large_blocks() {
#ifdef __GLIBC__
  constexpr int kLargeBlockBytes = 256 * 1024;
  mallopt(M_MMAP_THRESHOLD, kLargeBlockBytes);
#endif
}

}  // namespace

int main(int argc, char** argv) {
  using namespace testwake;
  try {
    const auto environment = Environment::of_this_process();
    if (const auto code = tools::run_as_shim(Strings(argv, argv + argc), environment)) return *code;
    fill_closed_streams();
    give_back_large_blocks();
    // A closed pipe must not end a run before its verdict, and an inherited SIG_IGN would lose
    // children's exit codes.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGCHLD, SIG_DFL);
    const auto parsed = cli::parse_arguments(Strings(argv + 1, argv + argc), environment);
    if (const int* code = std::get_if<int>(&parsed)) return *code;
    const auto& arguments = std::get<cli::Arguments>(parsed);
    log::set_verbose(arguments.verbose);
    return arguments.command(arguments, environment);
  } catch (const std::exception& error) {
    log::error(error.what());
    return cli::kBadUsage;
  }
}
