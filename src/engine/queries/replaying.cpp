#include "testwake/engine/replaying.hpp"

#include <fmt/format.h>

#include "../loading/workspace_loading.hpp"
#include "../loading/workspace_memory.hpp"
#include "../planning/read_selection.hpp"
#include "../selection/selection.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/git/comparison.hpp"
#include "testwake/tools/lockfiles.hpp"

namespace testwake::engine {
namespace {

// A commit's workspace, which also stands for older commits that only edit its sources. It stays
// where it is made, since the graph points into it.
struct Moment {
  Moment(const Place& place, FileTree files, Strings to_narrow, sources::ScanCache& scans)
      : tree(std::move(files)),
        lockfiles(std::move(to_narrow)),
        workspace(load_workspace(tree, place.registry, scans, lockfiles)),
        graph(workspace, tree) {}

  Graphed graphed() const { return {tree, workspace, graph}; }

  FileTree tree;
  // Those that the commit or its child changes. Reading the others would take most of the time.
  Strings lockfiles;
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
                     const std::vector<Change>& changes, Records& records) {
  const Graphed earlier = before.graphed();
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

struct PastCommit {
  git::Commit commit;
  FileTree tree;
  // From its parent, once that has been read.
  std::vector<Change> changes;
};

void warn_of_stop(const git::Commit& commit, const Error& error) {
  log::warn(fmt::format("the replay stops at {:.10}: {}", commit.id.hex(), error.what()));
}

// Gives the child its changes.
std::optional<PastCommit> parent_of(const Place& place, PastCommit& child) {
  try {
    const Digest id = child.commit.parent.value();
    PastCommit parent{place.checkout.repository->commit(id), git::tree_of(place.checkout, id)};
    child.changes = git::changes_between(parent.tree, child.tree);
    return parent;
  } catch (const Error& error) {
    warn_of_stop(child.commit, error);
    return std::nullopt;
  }
}

std::shared_ptr<const Moment> moment_of(const Place& place, const PastCommit& own,
                                        const std::optional<PastCommit>& child,
                                        const std::shared_ptr<const Moment>& of_child,
                                        sources::ScanCache& scans) {
  Strings lockfiles = tools::lockfiles_among(own.changes);
  if (child) {
    std::ranges::move(tools::lockfiles_among(child->changes), std::back_inserter(lockfiles));
    sort_unique(lockfiles);
    if (std::ranges::includes(of_child->lockfiles, lockfiles) &&
        stands_after(of_child->tree, child->tree, own.tree, child->changes))
      return of_child;
  }
  return std::make_shared<const Moment>(place, own.tree, std::move(lockfiles), scans);
}

}  // namespace

Replay replay_history(const Place& place, const Request& request, const Environment& environment,
                      unsigned commits, const ReplayProgress& on_progress) {
  const auto& repository = place.checkout.repository;
  if (!repository) throw Error(place.no_git);
  const std::string start = request.base.value_or("HEAD");
  const auto tip = repository->commit_of(start);
  if (!tip)
    throw Error(fmt::format("'{}' names no commit, so there is no history to replay", start));

  Records records(cache::store_folder(environment, request.working_folder));
  sources::ScanCache scans(repository->state());
  Replay replay;
  // Each round loads one commit's workspace, and then judges that commit's child.
  std::optional<PastCommit> child;
  std::shared_ptr<const Moment> of_child;
  for (PastCommit own{repository->commit(*tip), git::tree_of(place.checkout, *tip)};;) {
    std::optional<PastCommit> parent;
    const size_t judged = replay.commits.size() + (child ? 1 : 0);
    if (own.commit.parent && judged < commits) parent = parent_of(place, own);
    std::shared_ptr<const Moment> moment;
    try {
      moment = moment_of(place, own, child, of_child, scans);
    } catch (const Error& error) {
      if (!child) throw;
      warn_of_stop(child->commit, error);
      break;
    }
    if (child)
      replay.commits.push_back(judge(child->commit, *of_child, *moment, child->changes, records));
    if (!parent) break;
    on_progress(judged);
    child = std::exchange(own, std::move(*parent));
    of_child = std::move(moment);
  }
  return replay;
}

}  // namespace testwake::engine
