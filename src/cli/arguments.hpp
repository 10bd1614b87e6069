#pragma once

#include <optional>
#include <string>
#include <variant>

#include "testwake/base/environment.hpp"
#include "testwake/engine/request.hpp"

namespace testwake::cli {

enum ExitCode : int { kPassed = 0, kFailed = 1, kBadUsage = 2, kOutOfTime = 3, kSignalBase = 128 };

struct Arguments;
using CommandFunction = int (*)(const Arguments&, const Environment&);

struct Arguments {
  CommandFunction command = nullptr;
  engine::Request request;
  // The project of `why`, `history`, `resume` or --cache-clear.
  std::string project;
  // The unit that `why` is asked about.
  std::string test;
  std::string key_file;
  std::string shell;
  // The files of `related`, as written, and its --run.
  Strings related;
  bool run = false;
  // Those of `batch`, and its --setup.
  Strings branches;
  std::string setup;
  // `history --clear`.
  bool clear = false;
  // How many commits `replay` and `doctor` look at.
  unsigned commits = 100;
  // Files by absolute path. `reports` are those of `merge` or --timings.
  std::string junit;
  std::string html;
  std::string out;
  Strings reports;
  unsigned shards = 0;
  bool matrix = false;
  bool json = false;
  bool dot = false;
  bool mermaid = false;
  bool quiet = false;
  bool verbose = false;
};

// An exit code if there is nothing more to do, as after --help. Throws Error for bad usage.
std::variant<Arguments, int> parse_arguments(Strings words, const Environment& environment);

}  // namespace testwake::cli
