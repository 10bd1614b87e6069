// Every decision of a run. Commands and reports read it, and decide nothing again.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "testwake/model/action.hpp"
#include "testwake/model/changes.hpp"
#include "testwake/model/outputs.hpp"
#include "testwake/model/reason.hpp"
#include "testwake/model/result.hpp"
#include "testwake/model/shard.hpp"
#include "testwake/model/spread.hpp"

namespace testwake {

using NamedDigests = std::map<std::string, Digest, std::less<>>;

// All that an action can see.
struct Fingerprint {
  Digest key;
  // What went into the key, under names that a person can read.
  NamedDigests parts;
  // The same without the files of built dependencies. Empty unless it has producers.
  Digest own_key;
  // The variables that are in it only because the action names them.
  NamedDigests named_variables;
  // Of all its variables but those that only standalone scripts name. A whole record shows whether
  // such a script ran, and then counts what it names.
  Digest variables_for_reuse;
  // Of the inputs that the registry declares by hand, which count even where nothing reads them.
  Digest declared_by_hand;
  // Of all installed packages. It counts only in a record that has Read::Kind::Installation.
  Digest installed;
};

struct IntactContexts;
struct UndecidedUnits;

// What is decided of a project's units before its runner lists them. Any other unit runs.
struct UnitPlan {
  // Those that have records, sorted by name.
  std::vector<UnitResult> known;
  // The files of which every unit is reused, so that the runner need not load them.
  std::vector<RepoPath> reused_files;
  // All that the reused and the undecided units read, apart from code. Sorted.
  std::vector<SeenRead> reused_reads;
  // The code that the reused units ran. Sorted.
  ReadSet reused_code;
  // Edited files that the run has to load, or else no unit may be reused.
  std::vector<RepoPath> files_to_load;
  // Null if there are none. `known` has them as units that run.
  std::shared_ptr<const UndecidedUnits> undecided;
  // The files that were shared in every run that they passed in. Sorted.
  std::vector<RepoPath> held;
  // The keyed contexts that still hold, and the records that they are groups of. Null if there are
  // none. Their reads are among `reused_reads`.
  std::shared_ptr<const IntactContexts> intact;
  // One of them passed on another machine.
  bool has_remote_pass = false;
  // The time of the units whose passes hold, and that run because the runner does not isolate them.
  double seconds_not_isolated = 0;
  // UnitPass::attachment, of the reused and the undecided units that have one.
  NamedDigests attachments;
  ProcessRecord process;
  // The passes of a run of some units will be reused by a later run of the others.
  bool keeps_parts = false;
  // Only under --budget: one for each unit whose pass does not hold.
  std::vector<UnitTrail> trails;

  const UnitResult* find(std::string_view name) const;
};

// What this machine keeps of a pass from the shared cache.
struct RemoteHit {
  Digest key;
  ReadSet reads;
  ReadSet trigger_reads;
  // The place of `reads` in cache::KnownReads.
  size_t basis = 0;
  bool whole = false;
  // The blobs that hold its outputs, which are fetched only for a restore.
  std::vector<Digest> pieces;
};

struct Decision {
  bool selected = false;
  Reason reason;
  // Status::Run if it has to run or is still to be looked up, else what is already known.
  Result result;
  // It is selected only until it is found to have passed on what is here now.
  bool in_doubt = false;
  // It has been found so, and is about to be dropped from the selection.
  bool cleared = false;
  // It is looked up once its producers have finished.
  bool waits = false;
  // It is a producer that nothing needs to run. Its outputs are restored if that can be done.
  bool optional = false;
  // The producers that it waits for. `learned` are those among them that only its reads have shown.
  std::vector<size_t> producers;
  std::vector<size_t> learned;
  // Of a replayed result, and whether any differs from what is on disk.
  std::shared_ptr<const Outputs> outputs;
  bool needs_restore = false;
  // Others use what it leaves in a temporary or cache folder.
  bool has_hidden_products = false;
  // Why a stored result of the same inputs does not answer, where there is one.
  std::string refusal;
  // Nothing if its result is neither looked up nor stored.
  std::optional<Fingerprint> fingerprint;
  // Every key under which a stored result would answer for it now.
  std::vector<Digest> keys;
  Reusing reusing = Reusing::Nothing;
  std::optional<RemoteHit> remote_hit;
  // Null unless its units have been looked up.
  std::shared_ptr<const UnitPlan> units;
  // Nothing unless shards split it by unit.
  std::optional<UnitShare> unit_share;
  // Under --budget: the test files of its next attempt, which is then no verdict unless it fails.
  // Empty for all of them.
  std::vector<RepoPath> slice;
  // Why its reads will not be traced; empty if they will.
  std::string untraced;
  // From its last run.
  std::optional<double> expected_seconds;
  // The variables that were all that kept it from a cached result.
  Strings missed_by_variables;
  // What differs from its latest pass in the shared cache, other than its input files. Nothing
  // unless that was looked up.
  std::optional<Strings> missed_shared_by;
  bool shared_files_differ = false;
};

struct Plan {
  std::shared_ptr<const Workspace> workspace;
  ChangeSet changes;
  // First the goals: for each task that was asked for, one for each project. Then their producers.
  // So the tests of a project, if they were asked for, have the project's own index.
  std::vector<Action> actions;
  size_t goals = 0;
  // Only tests were asked for. The other goals are then the steps of the suite, with no idle ones.
  bool is_suite = true;
  // One for each action.
  std::vector<Decision> decisions;
  // Nothing unless this run is a shard.
  std::optional<Share> share;
  // Empty unless it was asked for, and the changes decided the selection here.
  Spread spread;
  // Those of the workspace that would be selected, were they projects.
  std::vector<RepoPath> unknown_suites;
  // The text of registry.toml, which advice has to fit into.
  std::string registry;

  const Project& project_of(size_t action) const;
  ActionId id_of(size_t action) const { return {project_of(action), actions[action].task}; }
  // The project's name, as in "api". Among goals of several tasks, as in "api#lint".
  std::string name_of(size_t action) const;
  // As in "build of api".
  std::string title_of(size_t action) const;
};

// Of an action that is no goal.
struct ProducerResult {
  size_t action = 0;
  Result result;
};

// A file that git ignores and a test read, in a project whose build testwake does not run.
struct UnbuiltFile {
  RepoPath file;
  // The project's own command for building.
  std::string build;
};

// What a failed test read in the repository.
struct FailureReads {
  size_t goal = 0;
  // Empty where the reads are those of all the goal's tests.
  RepoPath test_file;
  ReadSet reads;
};

// Of a run whose --budget ended before its work did.
struct SpentBudget {
  // Fewer say too little for an estimate.
  static constexpr size_t kFewestFailures = 10;

  double seconds = 0;
  // By goal: its test files that are known not to have run.
  std::map<size_t, std::vector<RepoPath>> files_left;
  // The history's failures in what had to run, and how many of them lie in the part that did.
  size_t past_failures = 0;
  size_t caught_failures = 0;

  std::optional<double> caught_share() const;
};

struct Outcome {
  // One for each goal.
  std::vector<Result> results;
  std::vector<ProducerResult> producers;
  // By goal: files that it read and that are not among its other inputs.
  std::map<size_t, Strings> undeclared_reads;
  // The goals whose reuse a failed audit has suspended.
  std::vector<size_t> suspended;
  // By goal: the producers whose outputs it read, and that it has no edge to.
  std::map<size_t, std::vector<size_t>> missing_edges;
  // By goal: the projects, not among its inputs, of which it read much or read what git ignores.
  std::map<size_t, std::vector<size_t>> used_projects;
  // The time of units that no change reached, and that ran because they share a process.
  double seconds_not_isolated = 0;
  // By project.
  std::map<size_t, UnbuiltFile> unbuilt;
  std::optional<SpentBudget> spent_budget;
  // These two are for `batch`. The file is a source of the user's checkout that a test used.
  std::vector<FailureReads> failure_reads;
  std::string used_checkout_file;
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

  // These run in one invocation.
  virtual void started(const std::vector<size_t>& actions) = 0;
  // An action that has started will be decided again, after a producer that its run has shown.
  virtual void postponed(size_t action) = 0;
  virtual void finished(size_t action, const Result& result) = 0;
  // A few times a second while commands run.
  virtual void waiting() = 0;
};

}  // namespace testwake
