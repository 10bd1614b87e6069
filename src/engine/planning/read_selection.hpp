#pragma once

#include "../lookup/read_states.hpp"
#include "testwake/engine/fingerprinter.hpp"

namespace testwake::engine {

struct ReadFinding {
  // A changed file that shows in the action's reads, and that as a reason. Empty if there is none.
  RepoPath file;
  std::string changed;
  // Why its record of reads may not hold any more; empty if it does.
  std::string doubt;
};

class ChangedReads;

// Holds the reads that can select an action against a change.
class ReadJudge {
 public:
  ReadJudge(const Session& session, Fingerprinter& fingerprinter,
            const std::vector<Change>& changes);

  ReadFinding of(const Action& action, const std::vector<SeenRead>& own);

 private:
  const Session& session_;
  const std::vector<Change>& changes_;
  ReadStates states_;
  std::shared_ptr<const ChangedReads> changed_;
};

// By project: what this machine has seen its tests read beyond their other inputs.
std::vector<std::vector<SeenRead>> local_trigger_reads(const std::string& cache_folder,
                                                       const Workspace& workspace);
// By project: a changed file that shows in those reads.
std::vector<std::optional<RepoPath>> readers_of(const std::vector<Change>& changes,
                                                const FileTree& tree,
                                                const std::vector<std::vector<SeenRead>>& reads);

// A pass is at once, on reads that stayed unchanged. One in part has reused units, and so has not
// made all the project's reads.
enum class RunEnding : std::uint8_t { Passed, PassedInPart, InDoubt };

// The reads that can select a project from now on: a run's own, and those of earlier runs, which
// may have been on other branches.
std::vector<SeenRead> updated_trigger_reads(const Session& session, std::vector<SeenRead> made,
                                            std::vector<SeenRead> earlier, RunEnding ending);

}  // namespace testwake::engine
