// From what a run was seen to do, to what one of its projects depends on.
#pragma once

#include <memory>

#include "../lookup/outside_states.hpp"
#include "code_reads.hpp"
#include "testwake/model/action.hpp"
#include "testwake/model/trace.hpp"
#include "testwake/model/unit_records.hpp"

namespace testwake::engine {

// What a runner's adapter has said of one project.
struct UnitEvidence {
  // The trace's contexts can be trusted.
  bool attributed = false;
  bool claims_build = false;
  bool reuses = false;
  // It ran only a shard's part, or some files.
  bool leaves_some_out = false;
  // Each with its context.
  std::vector<std::pair<UnitPass, std::string>> passes;
  // The keyed contexts that those passes take over from earlier ones.
  Strings intact;
  // The units whose earlier passes must go.
  Strings doubted;
  // The file and the context of each unit that failed.
  std::vector<std::pair<RepoPath, std::string>> failures;
  // Of its units, and of other projects' units in the same run.
  Strings own_contexts;
  Strings other_contexts;
  // The code of the units that were reused.
  ReadSet reused_code;
};

struct TracedRun {
  // The projects that were tested together.
  std::vector<size_t> members;
  std::shared_ptr<const Trace> own;
  // Of the producers that came before.
  std::vector<std::shared_ptr<const Trace>> builds;
  // Null unless it ran by unit.
  std::shared_ptr<const UnitEvidence> units;
  // Null where every source counts by its bytes.
  std::shared_ptr<const CodeReads> code;

  bool is_attributed() const { return units && units->attributed; }
};

struct Observation {
  // What its other inputs do not cover.
  ReadSet undeclared_reads;
  // Those of them that a change could reach without reaching its other inputs.
  ReadSet trigger_reads;
  // Everything, if all was seen.
  std::optional<ReadSet> all_reads;
  // The same with who made each, where the run is attributed.
  std::vector<std::pair<Use, Read>> by_use;
  // Files that it surely read, and should list as inputs.
  Strings missing_inputs;
  // Each read as it was first made, to tell whether it stayed unchanged.
  std::vector<std::pair<Read, TracedPath>> first_seen;
  // Why some reads may be missing; empty if none are.
  std::string unseen;
  // The lists among its reads, as they were when the run ended.
  std::vector<SeenRead> lists;
  // An installed or outside file, or a part of git's data, that was modified while it ran.
  std::string modified_outside;
  bool uses_server = false;
};

// A source, a manifest or a toolchain's settings, as opposed to data.
bool is_code(std::string_view file);

// `earlier` fills in for reads that an incremental build or an incomplete record leaves out.
Observation observe(const Session& session, const OutsideStates& states, const Action& action,
                    const TracedRun& run, const std::vector<SeenRead>& earlier);

}  // namespace testwake::engine
