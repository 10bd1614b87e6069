#include "untested_suites.hpp"

#include <fmt/core.h>

#include <set>

#include "testwake/base/log.hpp"
#include "testwake/ecosystems/unknown_suites.hpp"

namespace testwake::engine {

std::vector<RepoPath> untested_suites(const Session& session) {
  const auto& projects = session.workspace->projects;
  const ProjectIndex index(projects);
  std::set<std::string_view> told_how;
  for (const auto& entry : session.place.registry.entries) {
    if (entry.test) told_how.insert(entry.name.text);
  }
  std::vector<RepoPath> manifests = ecosystems::unknown_suites(session.tree());
  std::erase_if(manifests, [&](const RepoPath& manifest) {
    // Deeper inside a project, it is that project's own business.
    const auto is_seen_to = [&](size_t holder) {
      const Project& project = projects[holder];
      return told_how.contains(project.name) ||
             (!project.path.empty() && project.path != path::parent(manifest));
    };
    const auto holders = index.around(manifest);
    return std::any_of(holders.begin(), holders.end(), is_seen_to);
  });
  return manifests;
}

void warn_of_untested_suites(const Session& session, const std::vector<Change>& changes) {
  // The search passes over every file, so it is made only for a change that no project holds.
  std::set<std::string_view> folders;
  for (const auto& change : changes) {
    if (session.graph.holder_of(change.path)) continue;
    for (const auto folder : path::ancestors(change.path)) folders.insert(folder);
  }
  if (folders.empty() || !session.place.registry.discover) return;
  for (const auto& manifest : untested_suites(session)) {
    const auto folder = path::parent(manifest);
    if (!folders.contains(folder)) continue;
    log::warn(fmt::format("{} has changed, but no project runs its tests ({}). {}",
                          folder.empty() ? "the root folder" : folder, manifest,
                          kUntestedSuiteCure));
  }
}

}  // namespace testwake::engine
