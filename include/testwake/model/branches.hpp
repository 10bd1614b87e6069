// What `testwake batch` finds out about several branches.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "testwake/base/digest.hpp"
#include "testwake/model/changes.hpp"

namespace testwake {

struct FailedTest {
  // Empty where no project has failed but the run itself, as when --setup does.
  std::string project;
  // The unit. Empty for a project as a whole, and the message where the run itself failed.
  std::string name;
  RepoPath file;

  auto operator<=>(const FailedTest&) const = default;
};

using FailedTests = std::vector<FailedTest>;

struct Branch {
  enum class Status : std::uint8_t {
    // It reaches a project that fails whichever branch is left out.
    Blocked,
    Failed,
    Conflict,
    Passed,
  };

  // As the user typed it.
  std::string name;
  Digest commit;
  Status status = Status::Blocked;
  // The tests that it fails, or that block it.
  FailedTests failures;
  std::vector<RepoPath> conflicts;
};

struct BranchVerdicts {
  // The commit is the base's tip, onto which the branches are merged.
  Base base;
  std::vector<Branch> branches;
  FailedTests base_failures;
  // These have both failed and passed on one merge.
  FailedTests flaky;
};

}  // namespace testwake
