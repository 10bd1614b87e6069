#include "testwake/model/summary.hpp"

namespace testwake {

bool Summary::passed() const {
  const auto fails = [](const SummaryRow& row) { return fails_run(row.result); };
  return problems.empty() && std::none_of(projects.begin(), projects.end(), fails);
}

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

Strings Summary::excused() const {
  Strings names;
  for (const auto& row : projects) {
    if (failed_in_quarantine(row.result)) names.push_back(row.name);
  }
  return names;
}

Summary summary_of(const Plan& plan, const Outcome& outcome) {
  const auto row = [&](size_t at, const Result& result) {
    const Project& project = plan.workspace->projects[at];
    const Decision& decision = plan.decisions[at];
    return SummaryRow{project.name, path::display(project.path), decision.selected,
                      decision.reason.describe(), result};
  };
  Summary summary{.seconds = outcome.seconds};
  for (size_t at = 0; at < outcome.results.size(); ++at) {
    summary.projects.push_back(row(at, outcome.results[at]));
  }
  for (const auto& build : outcome.builds)
    summary.builds.push_back(row(build.project, build.result));
  if (outcome.signal != 0) {
    summary.problems.push_back("signal " + std::to_string(outcome.signal) + " stopped the run");
  }
  return summary;
}

}  // namespace testwake
