// A plan's view of the outputs on disk.
#pragma once

#include <mutex>

#include "testwake/cache/restore.hpp"
#include "testwake/engine/fingerprinter.hpp"

namespace testwake::engine {

// For a session with a cache. It remembers the ledgers, so one serves one moment.
class OutputSite {
 public:
  OutputSite(const Session& session, Fingerprinter& fingerprinter, const Plan& plan);

  const cache::Site& site() const { return site_; }
  // Safe to call from many threads.
  cache::RestoreSteps steps_to_restore(size_t action, const Outputs& outputs) const;
  // Throws Error, and then has changed nothing or left only files of recorded runs.
  void restore(size_t action, const Outputs& outputs) const;

 private:
  const Session& session_;
  const Plan& plan_;
  cache::Site site_;
  mutable std::once_flag joined_;
  mutable cache::Ledger all_ledgers_;
};

}  // namespace testwake::engine
