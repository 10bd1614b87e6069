// A command that comes down to one call of Vitest or Jest, which more arguments can narrow.
#pragma once

#include "script_lines.hpp"

namespace testwake::tools::node {

struct RunnerCall {
  // "vitest" or "jest".
  std::string runner;
  // Runs it once. Words added to it reach the runner.
  std::string line;
  // What the scripts give the runner. None of it selects files by path.
  Strings arguments;
  // The value of `--config`, if any.
  std::string config;
  // Otherwise the line starts the runner itself, which it must find on PATH.
  bool is_in_a_script = false;
};

// Nothing if the line names files already, or does anything else as well.
std::optional<RunnerCall> find_runner_call(const FileTree& tree, const Installation& installation,
                                           const Manifest& manifest, const std::string& line);

}  // namespace testwake::tools::node
