// The files that a run and its builds made, which are not its inputs.
#pragma once

#include <set>

#include "observation.hpp"

namespace testwake::engine {

bool was_used(const TracedPath& traced, Use::Way way);

class RunOutputs {
 public:
  RunOutputs(const Session& session, const TracedRun& run, const Action& action);

  bool has(const RepoPath& file) const;
  // Whether it is a folder that git does not list, with an output in it.
  bool fill(const RepoPath& folder) const { return folders_.contains(folder); }
  // Adds those in the folders that `reads` lists. No others matter to a later lookup.
  void add_listed_to(ReadSet& reads) const;

 private:
  void add_written(const Trace& trace, bool of_build);

  const Session& session_;
  std::set<RepoPath, std::less<>> files_;
  std::set<RepoPath, std::less<>> folders_;
};

}  // namespace testwake::engine
