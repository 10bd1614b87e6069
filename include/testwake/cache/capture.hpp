// From what an action was seen to write, to its outputs in the store.
#pragma once

#include <set>

#include "testwake/cache/restore.hpp"
#include "testwake/model/trace.hpp"

namespace testwake::cache {

struct Captured {
  Outputs outputs;
  // For the action's ledger.
  std::vector<MadeFile> made;
  // Listed files that it wrote, and that have the bytes that they had.
  std::vector<RepoPath> written_back;
  // A file that it changed and that git does not ignore; empty if there is none.
  RepoPath changed_source;
};

// Whether a listed file has the bytes and the kind that the tree gives it.
bool is_as_listed(const std::string& root, const FileEntry& entry);

class Capture {
 public:
  // Make it before the action runs. It notes which files on disk a recorded run has made, since an
  // incremental build takes those as they are.
  Capture(const Site& site, const Action& action,
          std::vector<std::shared_ptr<const Ledger>> ledgers);

  // Mends the trace, so that the action's own files are not among its reads.
  Captured after(Trace& trace) const;

 private:
  friend class OutputFinder;

  const Site& site_;
  const Action& action_;
  std::vector<std::shared_ptr<const Ledger>> ledgers_;
  std::set<RepoPath> known_;
  // What matched the declared outputs before.
  std::map<RepoPath, FileStamp> declared_;
};

// Puts the files' bytes in the store, but for those that `is_secret` refuses, and ties the outputs
// to this checkout if they hold its path. What is not stored can still be found in place.
// Outputs that are shipped, unlike reports, are also tied to the variables that they hold.
void store_outputs(const Site& site, OutputStore& store,
                   const std::function<bool(const ChunkSource&)>& is_secret, bool is_shipped,
                   Outputs& outputs);

}  // namespace testwake::cache
