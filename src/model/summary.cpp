#include "testwake/model/summary.hpp"

namespace testwake {

std::vector<Result> Summary::results() const {
  std::vector<Result> all;
  all.reserve(projects.size());
  for (const auto& row : projects) {
    all.push_back({.status = row.result.status,
                   .cached = row.result.cached,
                   .quarantined = row.result.quarantined});
  }
  return all;
}

Strings Summary::quarantined() const {
  Strings names;
  for (const auto& row : projects) {
    if (failed_in_quarantine(row.result)) names.push_back(row.name);
  }
  return names;
}

Summary summary_of(const Plan& plan, const Outcome& outcome) {
  const auto row = [&](size_t at, const Result& result) {
    const Decision& decision = plan.decisions[at];
    return SummaryRow{.name = plan.name_of(at),
                      .path = path::display(plan.project_of(at).path),
                      .selected = decision.selected,
                      .reason = decision.reason.describe(),
                      .result = result,
                      .task = plan.actions[at].task};
  };
  Summary summary{.seconds = outcome.seconds};
  for (size_t at = 0; at < outcome.results.size(); ++at) {
    summary.projects.push_back(row(at, outcome.results[at]));
  }
  for (const auto& [action, result] : outcome.producers)
    summary.builds.push_back(row(action, result));
  if (outcome.signal != 0) {
    summary.problems.push_back("signal " + std::to_string(outcome.signal) + " stopped the run");
  }
  return summary;
}

}  // namespace testwake
