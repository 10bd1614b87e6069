#pragma once

#include "testwake/engine/fingerprinter.hpp"

namespace testwake::engine {

// A project that is selected unless it has passed with its present key.
struct Doubt {
  size_t project = 0;
  std::string reason;
};

// Selects the projects whose tests were seen to read something that changed. Returns those whose
// record of reads may not hold any more.
std::vector<Doubt> select_by_reads(const Session& session, Fingerprinter& fingerprinter,
                                   const std::vector<Change>& changes, Plan& plan);

// By project: what this machine has seen its tests read beyond their other inputs.
std::vector<std::vector<SeenRead>> local_trigger_reads(const std::string& cache_folder,
                                                       const Workspace& workspace);
// By project: a changed file that shows in those reads.
std::vector<std::optional<RepoPath>> readers_of(const std::vector<Change>& changes,
                                                const FileTree& tree,
                                                const std::vector<std::vector<SeenRead>>& reads);

// A pass is at once, on reads that held still. One in part has reused units, and so has not made
// all the project's reads.
enum class RunEnding : std::uint8_t { Passed, PassedInPart, InDoubt };

// The reads that can select a project from now on: a run's own, and those of earlier runs, which
// may have been on other branches.
std::vector<SeenRead> updated_trigger_reads(const Session& session, std::vector<SeenRead> made,
                                            std::vector<SeenRead> earlier, RunEnding ending);

}  // namespace testwake::engine
