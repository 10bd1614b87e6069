#include "testwake/process/capture.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "child.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/units.hpp"

namespace testwake::process {
namespace {

constexpr int kCapturePollMilliseconds = 100;

Captured collect(const Strings& arguments, const std::string& folder,
                 const Environment& environment, std::optional<double> timeout) {
  Pipe out;
  Pipe err;
  Child child(arguments, folder, environment,
              {.out = out.write_end.get(), .err = err.write_end.get()});
  out.write_end = Descriptor();
  err.write_end = Descriptor();

  Captured captured;
  const std::array texts{&captured.out, &captured.err};
  std::array<pollfd, 2> open{{{out.read_end.get(), POLLIN, 0}, {err.read_end.get(), POLLIN, 0}}};
  const double started = units::steady_seconds();
  while (open[0].fd >= 0 || open[1].fd >= 0) {
    const bool ended = child.poll_exit().has_value();
    // What still holds the pipes after the program has ended is a daemon that it started.
    if (poll(open.data(), open.size(), kCapturePollMilliseconds) == 0 && ended) break;
    if (timeout && units::steady_seconds() - started > *timeout) {
      kill(-child.id(), SIGKILL);
      break;
    }
    for (size_t at = 0; at < open.size(); ++at) {
      const auto keep = [&](std::string_view chunk) { texts[at]->append(chunk); };
      if (open[at].revents != 0 && !pump(open[at].fd, keep)) open[at].fd = -1;
    }
  }
  captured.code = child.wait();
  return captured;
}

bool is_program(const std::string& file) {
  return files::is_file(file) && access(file.c_str(), X_OK) == 0;
}

}  // namespace

Captured capture(const Strings& arguments, const std::string& folder,
                 const Environment& environment, std::optional<double> timeout) {
  const auto program = find_program(arguments.front(), environment.get("PATH"), folder);
  if (!program) return {kNotStarted, "", arguments.front() + " is not on PATH"};
  Strings resolved = arguments;
  resolved.front() = *program;
  try {
    return collect(resolved, folder, environment, timeout);
  } catch (const Error& error) {
    return {kNotStarted, "", error.what()};
  }
}

std::optional<std::string> find_program(std::string_view name, std::string_view search_path,
                                        const std::string& folder) {
  for (const auto place : text::split(text::has(name, "/") ? "." : search_path, ':')) {
    auto file = path::join(path::join(folder, place), name);
    if (is_program(file)) return file;
  }
  return std::nullopt;
}

}  // namespace testwake::process
