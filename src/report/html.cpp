// The page's data, whose types are in page/data.mjs.
#include "testwake/report/html.hpp"

#include "advice.hpp"
#include "html_paths.hpp"
#include "page.hpp"
#include "testwake/policy/admit.hpp"
#include "testwake/report/plan_text.hpp"

namespace testwake::report {
namespace {

using formats::Node;

constexpr size_t kMostCasesOnPage = 100;

int gravity_of(const Result& result) {
  return !policy::is_good(result) ? 2 : result.status == Status::Unaffected ? 0 : 1;
}

class PageData {
 public:
  PageData(const Workspace& workspace, const Masker& mask)
      : workspace_(workspace), mask_(mask), paths_(workspace, mask) {}

  Node of_graph() const {
    Node projects = Node::list();
    for (const auto& project : workspace_.projects) projects.add(described(project));
    return std::move(Node::map().set("projects", std::move(projects)));
  }

  Node of_run(const Plan& plan, const Outcome& outcome, const Summary& summary,
              const Recording& recording) && {
    // The page has room for one goal and one producer of each project, and shows the gravest.
    std::map<size_t, ProducerResult> goals;
    std::map<size_t, ProducerResult> builds;
    const auto offer = [&](auto& shown, size_t action, const Result& result) {
      const auto [place, is_new] = shown.try_emplace(plan.actions[action].project);
      if (is_new || gravity_of(result) > gravity_of(place->second.result))
        place->second = {action, result};
    };
    for (size_t at = 0; at < plan.goals; ++at) offer(goals, at, outcome.results[at]);
    for (const auto& [action, result] : outcome.producers) offer(builds, action, result);
    const auto shown = [&](const ProducerResult& each) {
      return with_log(ended(each.result), recording.action_logs, each.action);
    };
    Node projects = Node::list();
    for (size_t at = 0; at < workspace_.projects.size(); ++at) {
      Node node = described(workspace_.projects[at], &plan.actions[goals[at].action].commands);
      add_decision(node, plan.decisions[goals[at].action]);
      node.set("result", shown(goals[at]));
      if (builds.contains(at)) node.set("built", shown(builds[at]));
      projects.add(std::move(node));
    }
    // A selection that gave up half way has left a part of its spread.
    const Spread none;
    Node run =
        summed_up(summary, plan.changes, plan.changes.everything.empty() ? plan.spread : none);
    run.set("advice", each_of(advice(plan, outcome)));
    run.set("spans", spans_of(recording)).set("logs", logs_of(recording));
    return std::move(Node::map().set("projects", std::move(projects)).set("run", std::move(run)));
  }

  Node of_merge(const ChangeSet& changes, const Summary& summary, bool has_edges) && {
    // Several shards may have run one build.
    std::map<std::string_view, const SummaryRow*> builds;
    for (const auto& build : summary.builds) {
      if (is_failure(build.result.status) || !builds.contains(build.name))
        builds[build.name] = &build;
    }
    Node projects = Node::list();
    for (size_t at = 0; at < summary.projects.size(); ++at) {
      const SummaryRow& row = summary.projects[at];
      Node node = described(workspace_.projects[at]);
      node.set("selected", Node::boolean(row.selected)).set("reason", words(row.reason));
      node.set("result", ended_in_shard(row));
      if (builds.contains(row.name)) node.set("built", ended_in_shard(*builds[row.name]));
      projects.add(std::move(node));
    }
    Node shards = Node::list();
    for (const auto& [index, seconds] : summary.shard_seconds) {
      Node each = Node::map();
      shards.add(
          std::move(each.set("index", Node::count(index)).set("seconds", Node::rounded(seconds))));
    }
    Node run = summed_up(summary, changes, {});
    run.set("shards", std::move(shards)).set("lacksEdges", Node::boolean(!has_edges));
    return std::move(Node::map().set("projects", std::move(projects)).set("run", std::move(run)));
  }

 private:
  // Every text of the repository or of a command goes through the mask.
  Node words(std::string_view raw) const { return Node::string(mask_(std::string(raw))); }

  // It takes the steps, and so comes after every add_decision().
  Node summed_up(const Summary& summary, const ChangeSet& changes, const Spread& spread) {
    Node run = Node::map();
    run.set("passed", Node::boolean(policy::has_passed(summary)))
        .set("headline", words(summary.headline));
    run.set("tally", words(tally(summary.results())))
        .set("seconds", Node::rounded(summary.seconds));
    run.set("problems", each_of(summary.problems));
    run.set("changes", paths_.of_changes(changes, spread));
    return std::move(run.set("steps", std::move(paths_).steps()));
  }

  Node each_of(const Strings& texts) const {
    Node list = Node::list();
    for (const auto& each : texts) list.add(words(each));
    return list;
  }

  Node described(const Project& project, const std::vector<Command>* commands = nullptr) const {
    Node edges = Node::list();
    for (const auto& edge : project.edges) {
      Node each = Node::map();
      each.set("project", Node::count(edge.project)).set("source", words(edge.origin.describe()));
      if (edge.test_only) each.set("testOnly", Node::boolean(true));
      edges.add(std::move(each));
    }
    Node node = Node::map();
    node.set("name", words(project.name)).set("path", words(path::display(project.path)));
    node.set("type", words(text::join(project.types, "+"))).set("edges", std::move(edges));
    node.set("test",
             words(one_line(commands != nullptr ? *commands : project.tests, project.path)));
    if (project.build) node.set("build", words(one_line({*project.build}, project.path)));
    if (!project.problem.empty()) node.set("problem", words(project.problem));
    if (project.quarantined) node.set("quarantined", Node::boolean(true));
    return node;
  }

  void add_decision(Node& node, const Decision& decision) {
    const Reason& reason = decision.reason;
    node.set("selected", Node::boolean(decision.selected)).set("reason", words(reason.describe()));
    if (reason.kind != Reason::Kind::Changed) return;
    node.set("change", words(reason.subject))
        .set("step", Node::count(paths_.add_chain(*reason.steps)));
  }

  static Node with_log(Node ending, const std::map<size_t, size_t>& logs, size_t project) {
    if (logs.contains(project)) ending.set("log", Node::count(logs.at(project)));
    return ending;
  }

  Node ended_in_shard(const SummaryRow& row) const {
    Node ending = ended(row.result);
    if (row.shard != 0) ending.set("shard", Node::count(row.shard));
    return ending;
  }

  Node ended(const Result& result) const {
    Node node = Node::map();
    node.set("status", Node::string(name_of(result.status)));
    node.set("seconds", Node::rounded(result.seconds));
    if (result.cached) node.set("cached", Node::boolean(true));
    if (failed_in_quarantine(result)) node.set("failedInQuarantine", Node::boolean(true));
    if (result.status == Status::Failed) node.set("exitCode", Node::number(result.exit_code));
    if (result.attempts > 1) node.set("attempts", Node::count(result.attempts));
    if (!result.note.empty()) node.set("note", words(result.note));
    if (!result.units.empty()) node.set("units", units_of(result));
    add_failed_cases(node, result.cases);
    return node;
  }

  Node units_of(const Result& result) const {
    Node list = Node::list();
    for (const auto& unit : result.units) {
      Node each = Node::map();
      each.set("name", words(unit.name)).set("status", Node::string(name_of(unit.verdict)));
      each.set("seconds", Node::rounded(unit.seconds));
      if (result.cached || unit.reusing == Reusing::Reused) each.set("cached", Node::boolean(true));
      if (!unit.reason.empty()) each.set("note", words(unit.reason));
      list.add(std::move(each));
    }
    return list;
  }

  void add_failed_cases(Node& node, const std::vector<TestCase>& cases) const {
    Node names = Node::list();
    size_t failed = 0;
    for (const auto& each : cases) {
      if (each.verdict != TestCase::Verdict::Failed || ++failed > kMostCasesOnPage) continue;
      names.add(words(each.group.empty() ? each.name : each.group + ": " + each.name));
    }
    if (failed > 0)
      node.set("failedCases", std::move(names)).set("failedCount", Node::count(failed));
  }

  static Node spans_of(const Recording& recording) {
    Node list = Node::list();
    for (const auto& span : recording.spans) {
      Node each = Node::map();
      each.set("projects", list_of_places(span.projects))
          .set("isBuild", Node::boolean(span.is_build));
      each.set("start", Node::rounded(span.start)).set("end", Node::rounded(span.end));
      list.add(std::move(each));
    }
    return list;
  }

  Node logs_of(const Recording& recording) const {
    Node list = Node::list();
    for (const auto& log : recording.logs) {
      Node each = Node::map();
      each.set("start", words(log.start)).set("end", words(log.end));
      each.set("leftOut", Node::count(log.left_out)).set("limit", Node::count(log.limit));
      list.add(std::move(each));
    }
    return list;
  }

  const Workspace& workspace_;
  const Masker& mask_;
  PathData paths_;
};

bool has_projects_of(const Summary& summary, const Workspace& workspace) {
  return std::equal(summary.projects.begin(), summary.projects.end(), workspace.projects.begin(),
                    workspace.projects.end(), [](const SummaryRow& row, const Project& project) {
                      return row.name == project.name;
                    });
}

}  // namespace

std::string merged_html(const ChangeSet& changes, const Summary& summary,
                        const Workspace* checked_out, const Masker& mask) {
  if (checked_out != nullptr && has_projects_of(summary, *checked_out))
    return page_showing(PageData(*checked_out, mask).of_merge(changes, summary, true));
  Workspace names;
  for (const auto& row : summary.projects)
    names.projects.push_back(
        {.name = row.name, .path = row.path, .quarantined = row.result.quarantined});
  return page_showing(PageData(names, mask).of_merge(changes, summary, false));
}

std::string run_html(const Plan& plan, const Outcome& outcome, const Summary& summary,
                     const Recording& recording, const Masker& mask) {
  return page_showing(PageData(*plan.workspace, mask).of_run(plan, outcome, summary, recording));
}

std::string graph_html(const Workspace& workspace, const Masker& mask) {
  return page_showing(PageData(workspace, mask).of_graph());
}

}  // namespace testwake::report
