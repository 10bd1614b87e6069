#include "testwake/engine/planning.hpp"

#include <fmt/core.h>

#include "../lookup/lookup.hpp"
#include "hidden_builds.hpp"
#include "read_selection.hpp"
#include "selection.hpp"
#include "sharding.hpp"
#include "testwake/base/error.hpp"
#include "testwake/graph/housekeeping.hpp"

namespace testwake::engine {
namespace {

void require_a_test_command(const Session& session) {
  const auto& projects = session.workspace->projects;
  if (std::any_of(projects.begin(), projects.end(),
                  [](const Project& each) { return !each.tests.empty(); })) {
    return;
  }
  throw Error(fmt::format(
      "{} in {}. Describe one in {}:\n[packages.NAME]\npath = \"{}\"\ntest = \"COMMAND\"",
      projects.empty() ? "found no project" : "no project has a test command", session.place.root,
      kRegistryFile, projects.empty() ? "FOLDER" : path::display(projects.front().path)));
}

// A change reaches those above it, up to the project that holds it.
std::vector<RepoPath> unknown_suites_reached(const Session& session, const ChangeSet& set) {
  std::vector<RepoPath> manifests = session.workspace->unknown_suites;
  if (manifests.empty() || !set.everything.empty()) return manifests;
  std::set<std::string_view> folders;
  for (const auto& change : set.changes) {
    if (graph::is_housekeeping(change.path)) continue;
    const auto holder = session.graph.holder_of(change.path);
    for (const auto folder : path::ancestors(change.path)) {
      folders.insert(folder);
      if (folder == holder) break;
    }
  }
  std::erase_if(manifests, [&](const RepoPath& manifest) {
    return !folders.contains(path::parent(manifest));
  });
  return manifests;
}

// git cannot say whether a file that it ignores has changed. Such inputs are in doubt until the
// project has passed with this very key, and so are .env files that differ from its last run's.
std::vector<size_t> in_doubt(const Session& session, Fingerprinter& fingerprinter,
                             const Plan& plan) {
  std::vector<size_t> found;
  auto parts = fingerprinter.unlisted_parts();
  for (size_t at = 0; at < parts.size(); ++at) {
    const Project& project = session.workspace->projects[at];
    if (plan.decisions[at].selected || project.tests.empty()) continue;
    auto last = session.cache ? session.cache->last_run(project) : std::nullopt;
    const auto differs = [&](std::string_view part) {
      const std::string name(part);
      return last && last->parts[name] != parts[at][name];
    };
    if (parts[at].contains(kIgnoredInputsPart) || differs(kIgnoredInputsPart) ||
        differs(kEnvFilesPart)) {
      found.push_back(at);
    }
  }
  return found;
}

}  // namespace

Plan make_plan(const Session& session, Fingerprinter& fingerprinter) {
  require_a_test_command(session);
  const Request& request = session.request;
  FoundChanges found = request.plan ? FoundChanges{request.plan->changes} : find_changes(session);
  // Selection drops the changes that `ignore` hides, and reads win over that.
  const std::vector<Change> all_changes = found.set.changes;
  const std::vector<Decision> agreed =
      request.plan ? planned_decisions(session, *request.plan) : select(session, found);
  Plan plan{session.workspace, std::move(found.set), agreed};
  plan.spread = std::move(found.spread);
  plan.unknown_suites = unknown_suites_reached(session, plan.changes);
  const bool by_change = request.plan ? plan.changes.base.has_value() : !request.names_projects();
  const HiddenBuilds hidden = hidden_builds(session);
  std::vector<Doubt> doubted;
  if (by_change && plan.changes.everything.empty()) {
    select_by_hidden_builds(hidden, plan);
    doubted = select_by_reads(session, fingerprinter, all_changes, plan);
    for (const size_t at : in_doubt(session, fingerprinter, plan))
      doubted.push_back({at, "it has not passed with its files that git ignores"});
    if (!request.files.empty()) doubted.clear();
  }
  for (const auto& [at, reason] : doubted) {
    plan.decisions[at].selected = true;
    plan.decisions[at].reason = Reason::stated(reason);
  }
  take_share(session, fingerprinter, agreed, plan);
  // Another shard may have selected these, so their cached passes have to show.
  if (plan.share) doubted.clear();

  const auto& projects = session.workspace->projects;
  // With nothing to look up and nothing to store, keys would only take time.
  const bool needs_keys = session.cache && (session.purpose == Purpose::Run || session.shared ||
                                            session.cache->exists());
  std::vector<size_t> keyed;
  for (size_t at = 0; at < projects.size(); ++at) {
    if (!plan.decisions[at].selected || plan.decisions[at].result.status == Status::OtherShard)
      continue;
    const bool has_tests = !projects[at].tests.empty();
    plan.decisions[at].result.status = has_tests ? Status::Run : Status::NoTests;
    if (has_tests && projects[at].cacheable && needs_keys && !hidden.contains(at))
      keyed.push_back(at);
  }
  auto fingerprints = fingerprinter.of(keyed);
  for (size_t at = 0; at < keyed.size(); ++at)
    plan.decisions[keyed[at]].fingerprint = std::move(fingerprints[at]);
  Lookup lookup(session, fingerprinter, !request.update_cache && !plan.changes.backstop);
  std::vector<Lookup::Open> open;
  for (size_t at = 0; at < projects.size(); ++at) {
    Decision& decision = plan.decisions[at];
    if (decision.result.status == Status::Run) open.push_back({&projects[at], &decision});
  }
  lookup.decide(open);
  for (const auto& [at, reason] : doubted) {
    if (plan.decisions[at].result.cached && !is_failure(plan.decisions[at].result.status))
      plan.decisions[at] = {};
  }
  for (size_t at = 0; at < projects.size(); ++at)
    plan.decisions[at].result.quarantined = projects[at].quarantined;
  return plan;
}

}  // namespace testwake::engine
