// What the command line asks for.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "testwake/base/digest.hpp"
#include "testwake/base/text.hpp"
#include "testwake/ci/plan_file.hpp"
#include "testwake/model/command.hpp"

namespace testwake::engine {

enum class Purpose : std::uint8_t { Inspect, Plan, Run };

struct Request {
  // Absolute.
  std::string working_folder;
  std::optional<std::string> base;
  // The change is up to this commit, and not to the work tree.
  std::optional<Digest> commit;
  // For `run`: the tasks' names, each once, with "test" first if it is among them.
  Strings tasks{"test"};
  bool all = false;
  Strings projects;
  Strings files;
  Strings ignore;
  // If not empty, units of other test files than these need not run. From the root.
  Strings only_tests;
  // For `related --run`: just these projects, each with its reason.
  std::optional<std::map<std::string, std::string>> related_projects;
  // For a run inside another: these projects have these tests, whatever discovery gives them.
  std::map<std::string, std::vector<Command>> own_tests;
  // For `watch`: these projects too, each with its reason.
  std::map<std::string, std::string> owed_projects;
  bool fetch = false;
  // Fill in Plan::spread.
  bool wants_spread = false;
  std::optional<Shard> shard;
  std::optional<ci::PlanFile> plan;
  // The plans and reports that it reads or writes. Absolute.
  Strings own_files;

  bool no_cache = false;
  bool update_cache = false;
  bool retry_failed = false;

  unsigned jobs = 1;
  // Stop after this many failures; 0 for never.
  unsigned bail = 0;
  bool longest_first = false;
  std::optional<double> timeout;
  std::optional<unsigned> retries;
  // The whole of --budget, and when it ends by units::steady_seconds().
  std::optional<double> budget;
  double deadline = 0;
  Strings test_arguments;
  // For `batch`, which runs in a worktree of its own: the top of the user's checkout.
  std::string users_checkout;

  bool names_projects() const { return !projects.empty() || related_projects; }
};

}  // namespace testwake::engine
