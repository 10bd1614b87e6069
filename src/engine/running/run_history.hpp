// One run's use of the history: its order before, and its results after.
#pragma once

#include "testwake/engine/fingerprinter.hpp"
#include "testwake/engine/history.hpp"
#include "testwake/schedule/order.hpp"

namespace testwake::engine {

class RunHistory {
 public:
  // Under --no-cache it knows nothing, and keeps nothing.
  RunHistory(const Session& session, const Plan& plan);

  // One for each goal.
  std::vector<PastResults> with_tests(const std::vector<size_t>& goals);
  // Indexes into `groups`, the first to start first. `may_wait` has one for each.
  std::vector<size_t> start_order(const std::vector<std::vector<size_t>>& groups,
                                  const std::vector<bool>& may_wait);
  // Once the cache has stored what it will.
  void record(const Outcome& outcome, Fingerprinter& fingerprinter,
              const std::function<std::string(std::string)>& hide_secrets);

 private:
  std::string key_of(size_t goal, const Result& result, Fingerprinter& fingerprinter) const;

  const Session& session_;
  const Plan& plan_;
  std::optional<cache::History> history_;
};

}  // namespace testwake::engine
