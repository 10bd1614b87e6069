#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "testwake/base/digest.hpp"
#include "testwake/base/files.hpp"
#include "testwake/model/units.hpp"

namespace testwake {

enum class Status : std::uint8_t {
  Unaffected,
  NoTests,
  Run,
  Passed,
  Flaky,
  Failed,
  Timeout,
  Blocked,
  Cancelled,
  OtherShard,
};

// As reports spell it.
std::string_view name_of(Status status);
std::optional<Status> status_named(std::string_view name);
bool is_failure(Status status);

// Why an attempt's result may not be what the same inputs would give again.
enum class Flaw : std::uint8_t {
  None,
  CutShort,
  LogLost,
  FullDisk,
  Retried,
  Traced,
  // Its status comes from a step or a member outside its inputs.
  OthersFault,
  UnitsMissing,
};

std::string_view describe(Flaw flaw);

struct Log {
  ChunkSource content;
  // Projects tested by one invocation have the same, so that it is shown once.
  Digest id;
};

// One test, as its runner reported it. Cases are for reports, and decide no status.
struct TestCase {
  enum class Verdict : std::uint8_t { Passed, Failed, Skipped };

  // Its file, class or package.
  std::string group;
  std::string name;
  Verdict verdict = Verdict::Passed;
  double seconds = 0;
  // How it failed.
  std::string failure;
};

struct Result {
  Status status = Status::Unaffected;
  bool cached = false;
  double seconds = 0;
  int exit_code = 0;
  unsigned attempts = 0;
  // Of a cached result.
  double age_seconds = 0;
  // What blocked it, or anything else that its status does not say.
  std::string note;
  Log log;
  std::vector<TestCase> cases;
  // Sorted by name. Empty where it was tested as a whole.
  std::vector<UnitResult> units;
  // Those that failed in the attempts before the last. Never stored.
  std::vector<TestCase> retried_cases;
  // Its project is in quarantine now. Never stored.
  bool quarantined = false;
  // The shell line that failed, from the workspace root. Never stored.
  std::string command;

  void add_note(std::string_view more) { note.append(note.empty() ? "" : ", ").append(more); }
};

// Its tests failed or timed out, in quarantine.
bool failed_in_quarantine(const Result& result);
// A failure that fails the run.
bool is_fatal(const Result& result);

}  // namespace testwake
