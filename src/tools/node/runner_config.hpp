// What the text of a Vitest or Jest configuration gives away. It is a program, and is not run, so
// each answer leans to the side that runs more.
#pragma once

#include "runner_call.hpp"

namespace testwake::tools::node {

struct RunnerConfig {
  // Files without a test's usual name may be tests.
  bool has_custom_tests = false;
  // Folders below the root whose own configuration says the same.
  std::vector<RepoPath> custom_folders;
  // Only a whole run gives the right verdict, as under a coverage threshold.
  bool needs_whole_run = false;
  bool may_bail = false;
  // What it may load for any test: setup files, aliases and the like.
  std::vector<Link> loads;
};

RunnerConfig read_runner_config(const FileTree& tree, const Manifest& manifest,
                                const RunnerCall& call);

}  // namespace testwake::tools::node
