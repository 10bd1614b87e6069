#include "neighbours.hpp"

#include "run_outputs.hpp"

namespace testwake::engine {

const std::vector<size_t>& Neighbours::listed_by(const std::shared_ptr<const Trace>& build) {
  const auto [known, is_new] = listed_by_build_.try_emplace(build);
  if (!is_new) return known->second;
  if (!index_) index_.emplace(plan_.workspace->projects);
  for (const auto& [from_top, traced] : build->paths) {
    if (!was_used(traced, Use::Way::List)) continue;
    const RepoPath folder = path::relative(from_top, session_.place.checkout.prefix);
    for (const size_t holder : index_->around(path::any_file_in(folder))) {
      if (plan_.decisions[holder].result.status == Status::Run) known->second.push_back(holder);
    }
  }
  sort_unique(known->second);
  return known->second;
}

std::vector<size_t> Neighbours::of(const TracedRun& run) {
  std::vector<size_t> projects;
  for (const auto& build : run.builds) {
    for (const size_t project : listed_by(build)) {
      if (!contains(run.members, project)) projects.push_back(project);
    }
  }
  sort_unique(projects);
  return projects;
}

std::optional<size_t> Neighbours::still_testing(const TracedRun& run) {
  for (const size_t project : of(run)) {
    if (!ended_.contains(project)) return project;
  }
  return std::nullopt;
}

}  // namespace testwake::engine
