// The page's data, whose types are in page/data.mjs.
#include "testwake/report/html.hpp"

#include "advice.hpp"
#include "page.hpp"
#include "testwake/report/plan_text.hpp"

namespace testwake::report {
namespace {

using formats::Node;

constexpr size_t kMostChangesOnPage = 2000;
constexpr size_t kMostCasesOnPage = 100;

class PageData {
 public:
  PageData(const Workspace& workspace, const Masker& mask) : workspace_(workspace), mask_(mask) {
    for (const auto& project : workspace.projects) places_.emplace(project.name, places_.size());
  }

  Node of_graph() const {
    Node projects = Node::list();
    for (const auto& project : workspace_.projects) projects.add(described(project));
    return std::move(Node::map().set("projects", std::move(projects)));
  }

  Node of_run(const Plan& plan, const Outcome& outcome, const Summary& summary,
              const Recording& recording) && {
    std::map<size_t, const Result*> builds;
    for (const auto& build : outcome.builds) builds[build.project] = &build.result;
    Node projects = Node::list();
    for (size_t at = 0; at < workspace_.projects.size(); ++at) {
      Node node = described(workspace_.projects[at]);
      add_decision(node, plan.decisions[at]);
      node.set("result", ended(outcome.results[at], recording.test_logs, at));
      if (builds.contains(at)) node.set("built", ended(*builds[at], recording.build_logs, at));
      projects.add(std::move(node));
    }
    Node run = Node::map();
    run.set("passed", Node::boolean(summary.passed())).set("headline", words(summary.headline));
    run.set("tally", words(tally(outcome.results))).set("seconds", Node::rounded(outcome.seconds));
    run.set("problems", each_of(summary.problems)).set("advice", each_of(advice(plan, outcome)));
    run.set("steps", std::move(steps_)).set("spans", spans_of(recording));
    run.set("logs", logs_of(recording));
    add_changes(run, plan.changes);
    return std::move(Node::map().set("projects", std::move(projects)).set("run", std::move(run)));
  }

 private:
  // Every text of the repository or of a command goes through this.
  Node words(std::string_view raw) const {
    return Node::string(mask_(text::without_colours(std::string(raw))));
  }

  Node each_of(const Strings& texts) const {
    Node list = Node::list();
    for (const auto& each : texts) list.add(words(each));
    return list;
  }

  Node described(const Project& project) const {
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
    node.set("test", words(one_line(project.tests, project.path)));
    if (project.build) node.set("build", words(one_line({*project.build}, project.path)));
    if (!project.problem.empty()) node.set("problem", words(project.problem));
    if (project.quarantined) node.set("quarantined", Node::boolean(true));
    if (project.quarantined) node.set("quarantined", Node::boolean(true));
    return node;
  }

  void add_decision(Node& node, const Decision& decision) {
    const Reason& reason = decision.reason;
    node.set("selected", Node::boolean(decision.selected)).set("reason", words(reason.describe()));
    if (reason.kind != Reason::Kind::Changed) return;
    node.set("change", words(reason.subject))
        .set("step", Node::count(place_of_chain(*reason.steps)));
  }

  // Chains share their tails, and would take quadratic space if each were written out.
  size_t place_of_chain(const Step& first) {
    std::vector<const Step*> unseen;
    for (const Step* step = &first; step != nullptr && !step_places_.contains(step);
         step = step->next.get()) {
      step_places_.emplace(step, step_places_.size());
      unseen.push_back(step);
    }
    for (const Step* step : unseen) {
      Node node = Node::map();
      node.set("text", words(step->describe()));
      const bool leads_to_project =
          step->kind == Step::Kind::DependsOn || step->kind == Step::Kind::Contains;
      if (const auto found = places_.find(step->subject);
          leads_to_project && found != places_.end())
        node.set("project", Node::count(found->second));
      if (step->next) node.set("next", Node::count(step_places_.at(step->next.get())));
      steps_.add(std::move(node));
    }
    return step_places_.at(&first);
  }

  Node ended(const Result& result, const std::map<size_t, size_t>& logs, size_t project) const {
    Node node = Node::map();
    node.set("status", Node::string(name_of(result.status)));
    node.set("seconds", Node::rounded(result.seconds));
    if (result.cached) node.set("cached", Node::boolean(true));
    if (is_excused(result)) node.set("excused", Node::boolean(true));
    if (result.status == Status::Failed) node.set("exitCode", Node::number(result.exit_code));
    if (result.attempts > 1) node.set("attempts", Node::count(result.attempts));
    if (is_excused(result)) node.set("excused", Node::boolean(true));
    if (!result.note.empty()) node.set("note", words(result.note));
    if (logs.contains(project)) node.set("log", Node::count(logs.at(project)));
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

  void add_changes(Node& run, const ChangeSet& changes) const {
    Node list = Node::list();
    for (size_t at = 0; at < std::min(changes.changes.size(), kMostChangesOnPage); ++at) {
      list.add(words(changes.changes[at].path));
    }
    run.set("changed", std::move(list)).set("changedCount", Node::count(changes.changes.size()));
  }

  static Node spans_of(const Recording& recording) {
    Node list = Node::list();
    for (const auto& span : recording.spans) {
      Node members = Node::list();
      for (const size_t project : span.projects) members.add(Node::count(project));
      Node each = Node::map();
      each.set("projects", std::move(members)).set("isBuild", Node::boolean(span.is_build));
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
  std::map<std::string_view, size_t> places_;
  Node steps_ = Node::list();
  std::map<const Step*, size_t> step_places_;
};

}  // namespace

std::string run_html(const Plan& plan, const Outcome& outcome, const Summary& summary,
                     const Recording& recording, const Masker& mask) {
  return page_showing(PageData(*plan.workspace, mask).of_run(plan, outcome, summary, recording));
}

std::string graph_html(const Workspace& workspace, const Masker& mask) {
  return page_showing(PageData(workspace, mask).of_graph());
}

}  // namespace testwake::report
