// A build often lists its project's whole folder, where that project's tests then write their
// reports. Those are no more an input of a dependent than they are of the project itself.
#pragma once

#include <map>

#include "observation.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

// A run's neighbours are the other projects in whose folders its builds have listed something.
class Neighbours {
 public:
  Neighbours(const Session& session, const Plan& plan) : session_(session), plan_(plan) {}

  void note_end(size_t project, const Trace& tests);
  // One of them whose tests are yet to end.
  std::optional<size_t> still_testing(const WatchedRun& run);
  // What the tests of the others wrote, each in its own project.
  std::vector<std::shared_ptr<const Trace>> writes(const WatchedRun& run);

 private:
  const std::vector<size_t>& listed_by(const std::shared_ptr<const Trace>& build);
  std::vector<size_t> of(const WatchedRun& run);

  const Session& session_;
  const Plan& plan_;
  std::optional<ProjectIndex> index_;
  std::map<std::shared_ptr<const Trace>, std::vector<size_t>> listed_by_build_;
  // By project, once its tests have ended.
  std::map<size_t, std::shared_ptr<const Trace>> writes_;
};

}  // namespace testwake::engine
