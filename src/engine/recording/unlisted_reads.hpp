// The reads of a run that name no file of the repository's own: programs, the lists of installed
// and outside files, git's data, files in build folders, and servers.
#pragma once

#include "../lookup/outside_states.hpp"
#include "testwake/model/trace.hpp"

namespace testwake::engine {

struct UnlistedRead {
  Read read;
  // Shared by all units, unless it says otherwise.
  Use use;
  // A change could reach it without reaching the action's declared inputs.
  bool selects = false;
};

// `builds` came before the run, and what they were seen to make counts by what they read.
std::vector<UnlistedRead> unlisted_reads(const Session& session, const OutsideStates& states,
                                         const Trace& trace,
                                         const std::vector<std::shared_ptr<const Trace>>& builds);

// From the git folder that holds the absolute path.
std::string path_in_git_folder(const Session& session, const std::string& file);

}  // namespace testwake::engine
