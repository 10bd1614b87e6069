#include "testwake/report/json.hpp"

#include <array>

#include "testwake/formats/documents.hpp"
#include "testwake/report/plan_text.hpp"

namespace testwake::report {
namespace {

using formats::Node;

Node rounded_or_null(std::optional<double> number) {
  return number ? Node::rounded(*number) : Node();
}

Node named(const Project& project) {
  Node node = Node::map();
  node.set("name", Node::string(project.name))
      .set("path", Node::string(path::display(project.path)));
  return node;
}

void add_reusing(Node& node, Reusing reusing) {
  constexpr std::array kReusing{"", "reused", "audited", "would-reuse"};
  if (reusing != Reusing::Nothing)
    node.set("reuse", Node::string(kReusing.at(static_cast<size_t>(reusing))));
}

void add_units(Node& node, const std::vector<UnitResult>& units, bool all_cached) {
  if (units.empty()) return;
  Node list = Node::list();
  for (const auto& unit : units) {
    Node each = Node::map();
    each.set("name", Node::string(unit.name)).set("file", Node::string_or_null(unit.file));
    each.set("status", Node::string(name_of(unit.verdict)));
    each.set("cached", Node::boolean(all_cached || unit.reusing == Reusing::Reused));
    each.set("seconds", Node::rounded(unit.seconds));
    if (!unit.reason.empty()) each.set("reason", Node::string(unit.reason));
    add_reusing(each, unit.reusing);
    list.add(std::move(each));
  }
  node.set("units", std::move(list));
}

void add_result(Node& node, const Result& result) {
  node.set("status", Node::string(name_of(result.status)));
  node.set("cached", Node::boolean(result.cached));
  node.set("seconds", Node::rounded(result.seconds));
  if (result.status == Status::Failed) node.set("exit_code", Node::number(result.exit_code));
  if (result.quarantined) node.set("quarantined", Node::boolean(true));
  if (!result.note.empty()) node.set("note", Node::string(result.note));
  add_units(node, result.units, result.cached);
}

Node named(const Plan& plan, size_t action) {
  Node node = Node::map();
  node.set("name", Node::string(plan.name_of(action)));
  node.set("path", Node::string(path::display(plan.project_of(action).path)));
  const Action& own = plan.actions[action];
  if (!own.is_goal || !own.is_test()) node.set("task", Node::string(own.task));
  return node;
}

void add_awaited(Node& node, const Plan& plan, size_t action) {
  const Strings awaited = producers_awaited(plan, action);
  if (!awaited.empty()) node.set("after", Node::list(awaited));
}

Node decided(const Plan& plan, size_t project, const Result& result) {
  Node node = named(plan, project);
  node.set("affected", Node::boolean(plan.decisions[project].selected));
  node.set("reason", Node::string(plan.decisions[project].reason.describe()));
  add_result(node, result);
  const Decision& decision = plan.decisions[project];
  add_reusing(node, decision.reusing);
  if (result.status == Status::Run) add_awaited(node, plan, project);
  if (result.status == Status::Run && decision.units) add_units(node, decision.units->known, false);
  return node;
}

void add_failure(Node& node, const Plan& plan, size_t action, const Result& result,
                 const Strings& test_arguments, const Masker& mask) {
  if (!is_failure(result.status)) return;
  node.set("rerun", Node::string(mask(rerun_command(plan, action, result, test_arguments))));
  Node failed = Node::list();
  for (const auto& test : result.cases) {
    if (test.verdict != TestCase::Verdict::Failed) continue;
    failed.add(Node::map()
                   .set("group", Node::string(mask(test.group)))
                   .set("name", Node::string(mask(test.name))));
  }
  if (!failed.items().empty()) node.set("failed_cases", std::move(failed));
}

Node with_changes(const ChangeSet& changes) {
  Node base;
  if (changes.base) {
    base = Node::map();
    base.set("ref", Node::string(changes.base->ref))
        .set("commit", Node::string(changes.base->commit));
  }
  Node changed = Node::list();
  for (const auto& change : changes.changes) changed.add(Node::string(change.path));
  Node node = new_document();
  node.set("base", std::move(base)).set("changed", std::move(changed));
  return node;
}

Node source_of(std::string_view key, std::string_view target, const Origin& origin,
               bool test_only) {
  Node node = Node::map();
  node.set(std::string(key), Node::string(target)).set("source", Node::string(origin.file));
  if (origin.line > 0) node.set("line", Node::number(origin.line));
  node.set("test_only", Node::boolean(test_only));
  return node;
}

// What `merge` needs, to tell whether the shards' reports belong together.
Node with_share(const Plan& plan) {
  Node report = with_changes(plan.changes);
  if (!plan.share) return report;
  const Share& share = *plan.share;
  Node idle = Node::list();
  for (const unsigned index : share.idle) idle.add(Node::count(index));
  Node node = Node::map();
  node.set("index", Node::count(share.shard.index)).set("count", Node::count(share.shard.count));
  node.set("commit", Node::string_or_null(share.snapshot.commit));
  node.set("tree", Node::string(share.snapshot.tree)).set("split", Node::string(share.split));
  node.set("plan", Node::string_or_null(share.plan)).set("idle", std::move(idle));
  return std::move(report.set("shard", std::move(node)));
}

Node listed(const std::vector<SummaryRow>& rows, bool with_reasons) {
  Node list = Node::list();
  for (const auto& row : rows) {
    Node node = Node::map();
    node.set("name", Node::string(row.name)).set("path", Node::string(row.path));
    if (!row.task.empty() && (!with_reasons || row.task != kTestTask))
      node.set("task", Node::string(row.task));
    if (with_reasons) {
      node.set("affected", Node::boolean(row.selected)).set("reason", Node::string(row.reason));
    }
    add_result(node, row.result);
    list.add(std::move(node));
  }
  return list;
}

// Scripts take each entry of `projects` for a project, so a suite's steps go under `builds`.
size_t listed_goals(const Plan& plan) {
  return plan.is_suite ? plan.workspace->projects.size() : plan.goals;
}

}  // namespace

Node new_document() { return Node::map().set("version", Node::count(1)); }

std::string plan_json(const Plan& plan) {
  Node projects = Node::list();
  for (size_t at = 0; at < listed_goals(plan); ++at) {
    projects.add(decided(plan, at, plan.decisions[at].result));
  }
  Node builds = Node::list();
  for (size_t at = listed_goals(plan); at < plan.decisions.size(); ++at) {
    if (!plan.decisions[at].selected) continue;
    Node node = named(plan, at);
    add_result(node, plan.decisions[at].result);
    add_awaited(node, plan, at);
    builds.add(std::move(node));
  }
  return formats::write_json(
      with_share(plan).set("projects", std::move(projects)).set("builds", std::move(builds)));
}

Node run_document(const Plan& plan, const Outcome& outcome, const Strings& test_arguments,
                  const Masker& mask, int exit_code) {
  Node projects = Node::list();
  for (size_t at = 0; at < listed_goals(plan); ++at) {
    Node node = decided(plan, at, outcome.results[at]);
    if (outcome.undeclared_reads.contains(at)) {
      node.set("undeclared_reads", Node::list(outcome.undeclared_reads.at(at)));
    }
    add_failure(node, plan, at, outcome.results[at], test_arguments, mask);
    if (const auto& spent = outcome.spent_budget; spent && spent->files_left.contains(at))
      node.set("files_left", Node::list(spent->files_left.at(at)));
    projects.add(std::move(node));
  }
  Node builds = Node::list();
  std::vector<ProducerResult> others = outcome.producers;
  for (size_t at = listed_goals(plan); at < plan.goals; ++at) {
    const bool is_own =
        plan.decisions[at].selected && outcome.results[at].status != Status::OtherShard;
    if (is_own) others.push_back({at, outcome.results[at]});
  }
  for (const auto& build : others) {
    Node node = named(plan, build.action);
    add_result(node, build.result);
    add_failure(node, plan, build.action, build.result, test_arguments, mask);
    builds.add(std::move(node));
  }
  Node report = with_share(plan);
  report.set("projects", std::move(projects)).set("builds", std::move(builds));
  if (const auto& spent = outcome.spent_budget) {
    report.set("budget", Node::map()
                             .set("seconds", Node::rounded(spent->seconds))
                             .set("past_failures", Node::count(spent->past_failures))
                             .set("caught_share", rounded_or_null(spent->caught_share())));
  }
  report.set("seconds", Node::rounded(outcome.seconds)).set("exit_code", Node::number(exit_code));
  return report;
}

std::string merged_json(const ChangeSet& changes, const Summary& summary, int exit_code) {
  Node report = with_changes(changes);
  report.set("projects", listed(summary.projects, true))
      .set("builds", listed(summary.builds, false));
  report.set("problems", Node::list(summary.problems))
      .set("seconds", Node::rounded(summary.seconds));
  return formats::write_json(report.set("exit_code", Node::number(exit_code)));
}

std::string why_json(const Plan& plan, size_t project, const Strings& about_cache,
                     const std::optional<std::vector<UnitTrail>>& trails) {
  const Decision& decision = plan.decisions[project];
  Node chain = Node::list();
  for (const Step* step = decision.reason.steps.get(); step != nullptr; step = step->next.get()) {
    chain.add(Node::string(step->describe()));
  }
  Node node = decided(plan, project, decision.result);
  node.set("chain", std::move(chain)).set("cache", Node::list(about_cache));
  if (trails) {
    Node list = Node::list();
    for (const auto& trail : *trails) {
      Node each = Node::map();
      each.set("name", Node::string(trail.name)).set("reason", Node::string_or_null(trail.reason));
      list.add(std::move(each.set("chain", Node::list(trail.chain))));
    }
    node.set("units", std::move(list));
  }
  return formats::write_json(with_changes(plan.changes).set("projects", Node::list().add(node)));
}

std::string graph_json(const Workspace& workspace) {
  Node projects = Node::list();
  for (const auto& project : workspace.projects) {
    Node edges = Node::list();
    for (const auto& edge : project.edges) {
      edges.add(
          source_of("project", workspace.projects[edge.project].name, edge.origin, edge.test_only));
    }
    Node inputs = Node::list();
    for (const auto& each : project.references) {
      inputs.add(source_of("path", path::display(each.path), each.origin, each.test_only));
    }
    Node node = named(project);
    node.set("type", Node::string_or_null(text::join(project.types, "+")));
    node.set("test", Node::string_or_null(one_line(project.tests, project.path)));
    node.set("build",
             project.build ? Node::string(one_line({*project.build}, project.path)) : Node());
    projects.add(
        std::move(node.set("depends_on", std::move(edges)).set("inputs", std::move(inputs))));
  }
  return formats::write_json(new_document().set("projects", std::move(projects)));
}

std::string replay_json(const Replay& replay) {
  Node commits = Node::list();
  for (const auto& commit : replay.commits) {
    Node node = Node::map();
    node.set("commit", Node::string(commit.id)).set("subject", Node::string(commit.subject));
    node.set("tested", Node::count(commit.tested)).set("selected", Node::list(commit.selected));
    node.set("time_share", rounded_or_null(commit.time_share));
    node.set("full_run_cause", commit.is_full_run() ? Node::string(commit.cause) : Node());
    commits.add(std::move(node));
  }
  Node report = new_document();
  report.set("full_runs", Node::count(replay.full_runs()));
  report.set("project_share", Node::rounded(replay.mean_project_share()));
  report.set("time_share", rounded_or_null(replay.mean_time_share()));
  return formats::write_json(report.set("commits", std::move(commits)));
}

std::string findings_json(const std::vector<Finding>& findings) {
  Node all = Node::list();
  for (const auto& finding : findings) {
    Node node = Node::map();
    node.set("kind", Node::string(finding.kind)).set("problem", Node::boolean(finding.is_problem));
    node.set("title", Node::string(finding.title)).set("details", Node::list(finding.details));
    if (!finding.settings.empty()) node.set("settings", Node::string(finding.settings));
    all.add(std::move(node.set("cure", Node::string(finding.cure))));
  }
  return formats::write_json(new_document().set("findings", std::move(all)));
}

}  // namespace testwake::report
