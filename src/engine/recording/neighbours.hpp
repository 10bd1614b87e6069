// A build often lists its project's whole folder, where that project's tests then remove and remake
// their reports. Whether such a listing has held still can be told only once they have ended.
#pragma once

#include <map>
#include <set>

#include "observation.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

// A run's neighbours are the other projects in whose folders its builds have listed something.
class Neighbours {
 public:
  Neighbours(const Session& session, const Plan& plan) : session_(session), plan_(plan) {}

  void note_end(size_t project) { ended_.insert(project); }
  // One of them whose tests are yet to end.
  std::optional<size_t> still_testing(const TracedRun& run);

 private:
  const std::vector<size_t>& listed_by(const std::shared_ptr<const Trace>& build);
  std::vector<size_t> of(const TracedRun& run);

  const Session& session_;
  const Plan& plan_;
  std::optional<ProjectIndex> index_;
  std::map<std::shared_ptr<const Trace>, std::vector<size_t>> listed_by_build_;
  std::set<size_t> ended_;
};

}  // namespace testwake::engine
