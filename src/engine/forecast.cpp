#include "testwake/engine/forecast.hpp"

#include "read_selection.hpp"
#include "selection.hpp"

namespace testwake::engine {

Forecast::Forecast(const Session& session)
    : tree_(session.tree()),
      workspace_(session.workspace),
      graph_(*workspace_, tree_),
      cache_(cache::store_folder(session.environment, session.request.working_folder), {}) {}

Strings Forecast::affected_by(const std::vector<Change>& changes, const FileTree& now) const {
  const auto reasons = affected({tree_, *workspace_, graph_}, nullptr, changes);
  const auto readers = readers_of(changes, now, *workspace_, cache_);
  Strings names;
  for (size_t at = 0; at < reasons.size(); ++at) {
    const Project& project = workspace_->projects[at];
    const bool is_reached = reasons[at].kind != Reason::Kind::Unaffected || readers[at];
    if (is_reached && !project.tests.empty()) names.push_back(project.name);
  }
  return names;
}

}  // namespace testwake::engine
