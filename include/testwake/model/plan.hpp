// Every decision of a run. Commands and reports read it, and decide nothing again.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "testwake/model/changes.hpp"
#include "testwake/model/reason.hpp"
#include "testwake/model/result.hpp"
#include "testwake/model/shard.hpp"
#include "testwake/model/spread.hpp"

namespace testwake {

using NamedDigests = std::map<std::string, Digest, std::less<>>;

// All that a project's tests can see.
struct Fingerprint {
  Digest key;
  // What went into the key, under names that a person can read.
  NamedDigests parts;
};

// What is decided of a project's units before its runner lists them. Any other unit runs.
struct UnitPlan {
  // Those that have records, sorted by name.
  std::vector<UnitResult> known;
  // The files of which every unit is reused, so that the runner need not load them.
  std::vector<RepoPath> reused_files;
  // All that the reused units read. Sorted.
  std::vector<SeenRead> reused_reads;
  // The files that were shared in every run that they passed in. Sorted.
  std::vector<RepoPath> held;
  // One of them passed on another machine.
  bool borrows = false;

  const UnitResult* find(std::string_view name) const;
};

// What this machine keeps of a pass from the shared cache.
struct RemoteHit {
  Digest key;
  ReadSet reads;
  ReadSet trigger_reads;
  bool for_reuse = false;
};

struct Decision {
  bool selected = false;
  Reason reason;
  // Status::Run if it has to run, else what is already known.
  Result result;
  // Nothing if its result is neither looked up nor stored.
  std::optional<Fingerprint> fingerprint;
  // Every key under which a stored result would answer for it now.
  std::vector<Digest> keys;
  Reusing reusing = Reusing::Nothing;
  std::optional<RemoteHit> borrowed;
  // Null unless its units have been looked up.
  std::shared_ptr<const UnitPlan> units;
  // Nothing unless shards split it by unit.
  std::optional<UnitShare> unit_share;
  // Why its reads will not be watched; empty if they will.
  std::string untraced;
  // From its last run.
  std::optional<double> expected_seconds;
  // The variables that were all that kept it from a cached result.
  Strings missed_by_variables;
};

struct Plan {
  std::shared_ptr<const Workspace> workspace;
  ChangeSet changes;
  // One for each project.
  std::vector<Decision> decisions;
  // Nothing unless this run is a shard.
  std::optional<Share> share;
  // Empty unless it was asked for, and the changes decided the selection here.
  Spread spread;
  // Those of the workspace that would be selected, were they projects.
  std::vector<RepoPath> unknown_suites;
};

struct BuildResult {
  size_t project = 0;
  Result result;
};

struct Outcome {
  // One for each project.
  std::vector<Result> results;
  std::vector<BuildResult> builds;
  // By project: files that its tests read and that are not among its other inputs.
  std::map<size_t, Strings> undeclared_reads;
  // The projects whose reuse a failed audit has suspended.
  std::vector<size_t> suspended;
  // The signal that stopped the run, or 0.
  int signal = 0;
  double seconds = 0;
  // The files and folders that its commands were seen to write. Sorted.
  std::vector<RepoPath> written;
  bool was_all_traced = true;

  bool has_written(std::string_view file) const;
};

// What a run tells whoever shows it, from one thread.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void tests_started(const std::vector<size_t>& projects) = 0;
  virtual void tests_finished(size_t project, const Result& result) = 0;
  virtual void build_started(size_t project) = 0;
  virtual void build_finished(const BuildResult& build) = 0;
  // A few times a second while commands run.
  virtual void waiting() = 0;
};

}  // namespace testwake
