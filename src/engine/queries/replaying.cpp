#include "testwake/engine/replaying.hpp"

#include <fmt/format.h>

#include "../loading/workspace_loading.hpp"
#include "../planning/read_selection.hpp"
#include "../selection/selection.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/git/comparison.hpp"

namespace testwake::engine {
namespace {

// A commit's workspace. It stays where it is made, since the graph points into it.
struct Moment {
  Moment(const Place& place, const Digest& commit, sources::ScanCache& scans)
      : tree(git::tree_of(place.checkout, commit)),
        workspace(load_workspace(tree, place.registry, scans)),
        graph(workspace, tree) {}

  Graphed graphed() const { return {tree, workspace, graph}; }

  FileTree tree;
  Workspace workspace;
  graph::InputGraph graph;
};

// What this machine has recorded of each project.
class Records {
 public:
  explicit Records(const std::string& cache_folder) : cache_(cache_folder, {}) {}

  double seconds_of(const Project& project) {
    const auto [known, is_new] = seconds_.try_emplace({project.name, project.path});
    if (is_new) known->second = cache_.last_run(project).value_or(cache::LastRun()).seconds;
    return known->second;
  }

  const std::vector<SeenRead>& trigger_reads_of(const Project& project) {
    const auto [known, is_new] = reads_.try_emplace({project.name, project.path});
    if (is_new) known->second = cache_.trigger_reads(project);
    return known->second;
  }

 private:
  cache::LocalCache cache_;
  std::map<std::pair<std::string, RepoPath>, std::vector<SeenRead>> reads_;
  std::map<std::pair<std::string, RepoPath>, double> seconds_;
};

ReplayedCommit judge(const git::Commit& commit, const Moment& after, const Moment& before,
                     Records& records) {
  const Graphed earlier = before.graphed();
  const auto changes = git::changes_between(before.tree, after.tree);
  const auto reasons = affected(after.graphed(), &earlier, changes);
  std::vector<std::vector<SeenRead>> reads;
  for (const auto& project : after.workspace.projects)
    reads.push_back(records.trigger_reads_of(project));
  const auto readers = readers_of(changes, after.tree, reads);
  ReplayedCommit replayed{commit.id.hex(), commit.subject};
  std::map<std::string, size_t> reached;
  double all_seconds = 0;
  double selected_seconds = 0;
  for (size_t at = 0; at < reasons.size(); ++at) {
    const Project& project = after.workspace.projects[at];
    // Today's registry may list projects that did not exist yet.
    if (project.tests.empty() || !after.tree.has_folder(project.path)) continue;
    ++replayed.tested;
    all_seconds += records.seconds_of(project);
    if (!is_affected(reasons[at], readers[at].has_value(), project.always)) continue;
    replayed.selected.push_back(project.name);
    selected_seconds += records.seconds_of(project);
    if (reasons[at].kind == Reason::Kind::Changed) ++reached[reasons[at].subject];
    if (const auto& file = readers[at]; file && reasons[at].kind == Reason::Kind::Unaffected)
      ++reached[*file];
  }
  if (all_seconds > 0) replayed.time_share = selected_seconds / all_seconds;
  const auto most = std::max_element(
      reached.begin(), reached.end(),
      [](const auto& left, const auto& right) { return left.second < right.second; });
  replayed.cause = most == reached.end() ? "always = true" : most->first;
  return replayed;
}

}  // namespace

Replay replay_history(const Place& place, const Request& request, const Environment& environment,
                      unsigned commits) {
  const auto& repository = place.checkout.repository;
  if (!repository) throw Error(place.no_git);
  const std::string start = request.base.value_or("HEAD");
  const auto tip = repository->commit_of(start);
  if (!tip)
    throw Error(fmt::format("'{}' names no commit, so there is no history to replay", start));

  Records records(cache::store_folder(environment, request.working_folder));
  sources::ScanCache scans(repository->state());
  Replay replay;
  auto after = std::make_unique<Moment>(place, *tip, scans);
  for (auto commit = repository->commit(*tip); commit.parent && replay.commits.size() < commits;
       commit = repository->commit(*commit.parent)) {
    std::unique_ptr<Moment> before;
    try {
      before = std::make_unique<Moment>(place, *commit.parent, scans);
    } catch (const Error& error) {
      log::warn(fmt::format("the replay stops at {:.10}: {}", commit.id.hex(), error.what()));
      break;
    }
    replay.commits.push_back(judge(commit, *after, *before, records));
    after = std::move(before);
  }
  return replay;
}

}  // namespace testwake::engine
