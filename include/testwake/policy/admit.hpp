// What may be kept of an attempt, and what a run's results add up to.
#pragma once

#include <string_view>

#include "testwake/model/summary.hpp"

namespace testwake::policy {

// What is known of an attempt that has ended. The defaults admit nothing.
struct Evidence {
  Status status = Status::Cancelled;
  Flaw flaw = Flaw::CutShort;
  bool has_key = false;
  bool is_test = false;
  bool is_build = false;
  // Something that it may have read was written while it ran.
  bool inputs_modified = true;
  // The same for what only its producers read.
  bool producer_inputs_modified = true;
  // It turned out to need a build that is in its key, and that had been left out.
  bool lacked_producer = true;
  // All its own reads were seen.
  bool traced = false;
  // So were its producers', and none can have been taken for another action's.
  bool whole = false;
  // It connected to a server that it did not start, whose work no trace shows.
  bool used_server = true;
  // It read something that cannot be looked at again, such as a named pipe.
  bool read_unrepeatable = true;
  // The registry names its outputs.
  bool declares_outputs = false;
  // It changed a file that git does not ignore, which no restore may write.
  bool changed_sources = true;
  // It has producers, and all that they left behind is in their outputs.
  bool producers_transparent = false;
  // It read a source of a built dependency, and not only the outputs.
  bool read_dependency_sources = true;
  // It ran only a shard's part of its units, or some files.
  bool left_units_out = true;
  bool reused_units = true;
  bool reused_reads_changed = true;
  // One of the reused units passed on another machine.
  bool reused_remote_units = true;
  bool reuse_is_on = false;
  bool failures_are_replayed = false;
};

struct Admission {
  // The bases that a record may be stored on.
  bool on_inputs = false;
  bool on_outputs = false;
  bool on_reads = false;
  // The passes of its units may be stored.
  bool units = false;
  // The records may go to the shared cache.
  bool shareable = false;
  // They rest on another machine's word, and count only as long as that does.
  bool as_mirror = false;
  // Why nothing is stored, where that is so.
  std::string_view why;
  std::string_view why_not_on_outputs;
};

Admission admit(const Evidence& evidence);

// Whether an attempt's result stands although guessed builds were left out before it.
bool stands_without_builds(const Evidence& evidence);

// What a test's attempt has shown of a guessed build that came before it.
struct BuildUse {
  // The build's effects are all known, and are whole outputs that git ignores.
  bool is_transparent = false;
  // The test used a file that git ignores, and that the build may make or another person has made.
  bool used_ignored_file = true;
  bool used_file_that_it_wrote = true;
};

bool shows_unneeded(const Evidence& evidence, const BuildUse& use);

// Whether no earlier pass of the same inputs may answer any more, here or elsewhere.
bool withdraws_passes(Status status);
// Whether a run's result, beside what was decided of it, shows that reuse would have hidden a
// failure.
bool fails_audit(Reusing reusing, const Result& result);
// Whether a failed audit is run again before it counts. Nobody asked for it, so a flaky test must
// not turn it red. A failure of any other unit stands as it is.
bool confirms_audit(const Result& result, Reuse reuse);
bool suspends_reuse(Reusing reusing, const Result& result, Reuse reuse);

// From a list of good statuses, so that a new status fails until it is added there.
bool is_good(const Result& result);
bool has_passed(const Outcome& outcome);
bool has_passed(const Summary& summary);
// Every goal has a good result with no run.
bool has_passed_already(const Plan& plan);
// Nothing has failed, and only --budget has kept the run from a verdict.
bool is_only_unfinished(const Outcome& outcome);

}  // namespace testwake::policy
