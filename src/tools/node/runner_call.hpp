// A test script that comes down to one call of Vitest or Jest, which more arguments can narrow.
#pragma once

#include "script_lines.hpp"

namespace testwake::tools::node {

struct RunnerCall {
  // "vitest" or "jest".
  std::string runner;
  // Runs the script once. Words added to it reach the runner.
  std::string line;
  // What the scripts give the runner. None of it selects files by path.
  Strings arguments;
  // The value of `--config`, if any.
  std::string config;
  bool has_other_steps = false;
};

// Nothing if the script names files already, or does what cannot be followed.
std::optional<RunnerCall> find_runner_call(const FileTree& tree, const Installation& installation,
                                           const Manifest& manifest, const std::string& script);

}  // namespace testwake::tools::node
