// The parts of a project that can be run apart: test files, tests, packages or test programs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "testwake/base/digest.hpp"
#include "testwake/base/path.hpp"

namespace testwake {

// What became of a pass on the files that are read, where other inputs have changed.
enum class Reusing : std::uint8_t { Nothing, Reused, Audited, Observed };

struct UnitResult {
  enum class Verdict : std::uint8_t {
    // In a plan.
    Run,
    Passed,
    Skipped,
    Failed,
    // The run ended before it did.
    Cancelled,
    OtherShard,
    // Only other test files were asked for.
    Unaffected,
  };

  // Unique in its project. It starts with `file`, where there is one.
  std::string name;
  // Its test file, or a package's folder. Shards keep the units of one file together.
  RepoPath file;
  Verdict verdict = Verdict::Run;
  double seconds = 0;
  Reusing reusing = Reusing::Nothing;
  // Why it runs.
  std::string reason;
  // In an attempt before the last. Never stored.
  bool failed_earlier = false;

  bool passed() const { return verdict == Verdict::Passed || verdict == Verdict::Skipped; }
  bool is_left_to_others() const {
    return verdict == Verdict::OtherShard || verdict == Verdict::Unaffected;
  }
};

// Something that tests left changed in a process that they share, as their adapter reports it.
struct ProcessReport {
  std::string what;
  std::string value;
  // A test file, a set-up file or a project's folder.
  RepoPath by;
  // It was set on purpose, and is not perhaps a cache.
  bool is_setting = false;

  auto operator<=>(const ProcessReport&) const = default;
};

// The same as it is stored, since a value may be a secret.
struct ProcessChange {
  Digest digest;
  RepoPath by;
  bool is_setting = false;

  auto operator<=>(const ProcessChange&) const = default;
};

// The changes with which all the tests of a process last passed together.
struct ProcessRecord {
  // 0 if there has been no such run.
  std::int64_t stored_ns = 0;
  std::vector<ProcessChange> changes;
};

// What `why` says of a unit.
struct UnitTrail {
  std::string name;
  // Why its last pass does not hold; empty if it does.
  std::string reason;
  // The modules, fixtures and processes on the way to a changed file, and then that file.
  std::vector<std::string> chain;
  // The step before the file is a part of its code.
  bool ends_in_code = false;
};

// As reports spell it.
std::string_view name_of(UnitResult::Verdict verdict);
std::optional<UnitResult::Verdict> unit_verdict_named(std::string_view name);

// "3 of 40 units run, 37 reused".
std::string tally_of(const std::vector<UnitResult>& units);

}  // namespace testwake
