#include "testwake/engine/planning.hpp"

#include <fmt/format.h>

#include "../selection/selection.hpp"
#include "action_graph.hpp"
#include "goal_selection.hpp"
#include "resolution.hpp"
#include "sharding.hpp"
#include "testwake/base/error.hpp"
#include "testwake/engine/test_arguments.hpp"
#include "testwake/graph/housekeeping.hpp"

namespace testwake::engine {
namespace {

void require_a_test_command(const Session& session) {
  const auto& projects = session.workspace->projects;
  if (!session.workspace->steps.empty() ||
      std::any_of(projects.begin(), projects.end(),
                  [](const Project& each) { return !each.tests.empty(); })) {
    return;
  }
  throw Error(fmt::format(
      "{} in {}. Describe one in {}:\n[packages.NAME]\npath = \"{}\"\ntest = \"COMMAND\"",
      projects.empty() ? "found no project" : "no project has a test command", session.place.root,
      kRegistryFile, projects.empty() ? "FOLDER" : path::display(projects.front().path)));
}

// A misspelt one would leave out every test, and pass.
void check_only_tests(const Session& session) {
  for (const auto& file : session.request.only_tests) {
    if (session.tree().has_file(file) || session.tree().has_folder(file)) continue;
    throw Error(
        fmt::format("--only: there is no file '{}'. Name it from {}", file, session.place.root));
  }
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

// Reads are no results, and a run under --no-cache must not select less than a usual one.
TriggerReadsByAction trigger_reads_of(const Session& session, const Plan& plan, bool selects) {
  TriggerReadsByAction reads(plan.actions.size());
  const auto is_build = [](const Action& action) { return action.is_build(); };
  const bool has_builds = std::any_of(plan.actions.begin(), plan.actions.end(), is_build);
  const cache::LocalCache cache(
      cache::store_folder(session.environment, session.request.working_folder), {});
  for (size_t at = 0; at < reads.size(); ++at) {
    const bool may_be_selected =
        selects && !(plan.decisions[at].selected && plan.actions[at].is_test());
    if ((has_builds || may_be_selected) && !plan.actions[at].commands.empty())
      reads[at] = cache.trigger_reads(plan.id_of(at));
  }
  return reads;
}

}  // namespace

Plan make_plan(const Session& session, Fingerprinter& fingerprinter) {
  const Request& request = session.request;
  const bool has_tests = session.goal_names().front() == kTestTask;
  if (has_tests) require_a_test_command(session);
  if (!request.related_projects) check_only_tests(session);
  FoundChanges found = request.plan ? FoundChanges{request.plan->changes} : find_changes(session);
  // Selection drops the changes that `ignore` hides, and reads win over that.
  const std::vector<Change> all_changes = found.set.changes;
  const std::vector<Decision> by_project =
      request.plan ? planned_decisions(session, *request.plan) : select(session, found);
  Plan plan{session.workspace, std::move(found.set)};
  plan.spread = std::move(found.spread);
  plan.registry = session.place.registry.source;
  if (has_tests) plan.unknown_suites = unknown_suites_reached(session, plan.changes);
  add_actions(session, plan);
  select_goals(by_project, plan);
  std::vector<bool> agreed;
  for (const auto& decision : plan.decisions) agreed.push_back(decision.selected);

  const bool by_change =
      (request.plan ? plan.changes.base.has_value() : !request.names_projects()) &&
      plan.changes.everything.empty();
  const TriggerReadsByAction reads = trigger_reads_of(session, plan, by_change);
  ProducerFinder(session, plan).add_all(reads);
  const std::vector<bool> is_stale =
      by_change ? select_by_records(session, fingerprinter, by_project, all_changes, reads, plan)
                : std::vector<bool>(plan.actions.size(), true);
  take_share(session, fingerprinter, agreed, plan);

  for (size_t at = 0; at < plan.goals; ++at) {
    Decision& decision = plan.decisions[at];
    // Another shard may have selected it, so its cached pass has to show.
    decision.in_doubt &= !plan.share;
    if (decision.selected && decision.result.status != Status::OtherShard)
      decision.result.status = plan.actions[at].commands.empty() ? Status::NoTests : Status::Run;
  }
  check_arguments(session, plan);
  resolve(session, fingerprinter, is_stale, plan);
  for (size_t at = 0; has_tests && at < session.workspace->projects.size(); ++at)
    plan.decisions[at].result.quarantined = plan.project_of(at).quarantined;
  return plan;
}

}  // namespace testwake::engine
