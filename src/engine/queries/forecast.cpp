#include "testwake/engine/forecast.hpp"

#include "../planning/read_selection.hpp"
#include "../selection/selection.hpp"

namespace testwake::engine {

Forecast::Forecast(const Session& session)
    : tree_(session.tree()),
      workspace_(session.workspace),
      graph_(*workspace_, tree_),
      cache_folder_(cache::store_folder(session.environment, session.request.working_folder)) {
  load_reads();
}

void Forecast::load_reads() { reads_ = local_trigger_reads(cache_folder_, *workspace_); }

Strings Forecast::affected_by(const std::vector<Change>& changes) const {
  return reached(changes, readers_of(changes, tree_, reads_));
}

Strings Forecast::dependents_of(const std::vector<Change>& changes) const {
  return reached(changes, std::vector<std::optional<RepoPath>>(reads_.size()));
}

Strings Forecast::reached(const std::vector<Change>& changes,
                          const std::vector<std::optional<RepoPath>>& readers) const {
  const auto reasons = affected({tree_, *workspace_, graph_}, nullptr, changes);
  Strings names;
  for (size_t at = 0; at < reasons.size(); ++at) {
    const Project& project = workspace_->projects[at];
    const bool is_reached = is_affected(reasons[at], readers[at].has_value(), false);
    if (is_reached && !project.tests.empty()) names.push_back(project.name);
  }
  return names;
}

}  // namespace testwake::engine
