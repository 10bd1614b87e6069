// Whether an action runs. This and admit.hpp hold every rule that lets testwake skip work.
//
// The functions are pure: the engine gathers the facts, and does what they say. The default is to
// run, and the default of each fact is the one that leads there.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "testwake/model/reads.hpp"
#include "testwake/model/result.hpp"

namespace testwake::policy {

// How a change bears on an action.
struct Signals {
  bool input_changed = false;
  // A file that it was seen to read, outside its declared inputs.
  bool read_changed = false;
  bool producer_affected = false;
  // By `always`, by name, or because `watch` still owes it a run.
  bool demanded = false;
  // It uses something that no diff shows, such as a file that git ignores.
  bool unproven = false;
  // The user named the files, and so asks about those alone.
  bool files_named = false;
};

enum class Reach : std::uint8_t {
  Affected,
  // It is unaffected only if it has passed on what is here now.
  InDoubt,
  Unaffected,
};

Reach reach_of(const Signals& signals);

// A result whose key matches what is here now.
struct Record {
  // What its key holds, besides the command, the programs and the variables.
  enum class Basis : std::uint8_t {
    // Its declared inputs and those of its producers, and what they read beyond those.
    Inputs,
    // Its own declared inputs and all that it read, with its producers' outputs by their bytes.
    Outputs,
    // Only what it read.
    Reads,
  };
  enum class Origin : std::uint8_t {
    Server,
    // This machine's copy of what the server gave.
    Mirror,
    // A local cache folder, written on another machine.
    OtherMachine,
    ThisMachine,
    // An attempt of this very run, which was held back until a producer had finished.
    ThisRun,
  };
  // The files that it made.
  enum class Files : std::uint8_t { Lost, Restorable, InPlace, None };

  Basis basis = Basis::Inputs;
  Origin origin = Origin::Server;
  Status status = Status::Cancelled;
  Files files = Files::Lost;
  // All its reads were seen, and none can have been taken for another action's.
  bool whole = false;
  // Its key covers every read that this machine knows the action to make.
  bool covers_local_reads = false;
  // The same inputs have failed here since.
  bool failed_here = false;
  // Its producers have the same outputs now as when it ran.
  bool same_producer_outputs = false;
  unsigned attempts = 1;
  double seconds = 0;
  double age_seconds = 0;
};

// How the actions stand that make an action's inputs. An earlier value outweighs a later one.
enum class Producers : std::uint8_t {
  Failed,
  // One may yet have to run.
  Pending,
  // All will be replayed, but some of their outputs are not on disk yet.
  Restoring,
  // They have finished, but one left something that no record of reads would show.
  Opaque,
  Ready,
};

// What a pass is of.
enum class Piece : std::uint8_t {
  // A unit that shares its process with others.
  UnitInProcess,
  // One that its runner gives a process or a module registry of its own.
  IsolatedUnit,
  Action,
};

struct Facts {
  Reach reach = Reach::Affected;
  bool is_test = false;
  Producers producers = Producers::Pending;
  // The same for those that only its reads have shown, whose inputs are not in its key.
  Producers learned_producers = Producers::Pending;
  // The change, or a doubt, reaches one of those.
  bool learned_are_stale = true;
  // A build that may make what it reads has been left out unproven, so outputs may be stale.
  bool lacks_a_build = true;
  // Others use files that it makes, and that cannot be checked or restored.
  bool has_hidden_products = true;
  // A run here would see all its reads.
  bool traceable = true;
  // A failed audit has suspended its reuse.
  bool suspended = true;
  bool drawn_for_audit = true;
  // The registry says `always`, for something that no trace can see.
  bool is_always_run = true;
  Piece piece = Piece::UnitInProcess;
};

struct Options {
  bool replays = false;
  bool retry_failed = false;
  std::optional<double> timeout;
  unsigned retries = 0;
  // How long a failure is replayed.
  double failure_seconds = 0;
  Reuse reuse = Reuse::Off;
  // `--all`, as release jobs give it.
  bool tests_all = true;
};

struct Verdict {
  enum class Kind : std::uint8_t { Run, AfterProducers, Blocked, Replay, Unaffected };

  Kind kind = Kind::Run;
  // For Replay, and for Unaffected after a doubt: an index into the records.
  size_t record = 0;
  Reusing reusing = Reusing::Nothing;
  // For Run: why the last record that matched does not answer. Empty if none matched.
  std::string_view why;
};

// Why the record cannot replace a run; empty if it can.
std::string_view refusal(const Record& record, const Facts& facts, const Options& options);

Verdict decide(const Facts& facts, std::span<const Record> records, const Options& options);

// For a pass of an action, or of one of its units, on reads that have not changed.
struct ReuseVerdict {
  Reusing reusing = Reusing::Nothing;
  // Why it runs all the same.
  std::string_view why;
};

ReuseVerdict decide_reuse(const Facts& facts, const Options& options);

// Whether an action has to wait for a build that comes before it.
struct Need {
  // Nothing that the repository declares asks for the build.
  bool is_guessed = false;
  // The action's last run read nothing of what the build made, and all of both was seen.
  bool shown_unneeded = false;
  // The runner's settings speak against it, and a trace would show that it is needed after all.
  bool is_doubted = false;
};

bool needs_producer(const Need& need, const Options& options);

}  // namespace testwake::policy
