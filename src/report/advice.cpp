#include "advice.hpp"

#include <fmt/format.h>

#include <set>

#include "testwake/base/shell.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/model/registry.hpp"
#include "testwake/report/registry_edit.hpp"

namespace testwake::report {
namespace {

constexpr size_t kMostInAdvice = 5;

// Most runs have no advice, and so need not read the registry again.
struct Edit {
  RegistryEdit& operator()() { return made ? *made : made.emplace(registry); }

  const std::string& registry;
  std::optional<RegistryEdit> made;
};

void about_variables(const Plan& plan, Strings& lines, Edit& edit) {
  Strings names;
  for (const auto& decision : plan.decisions) {
    names.insert(names.end(), decision.missed_by_variables.begin(),
                 decision.missed_by_variables.end());
  }
  sort_unique(names);
  if (names.empty()) return;
  lines.push_back(fmt::format(
      "Only variables kept results from being replayed: {}. Ignore them if no test reads them.",
      text::join(names, ", ")));
  edit().add_to_ignored_variables(names);
}

// A miss for changed input files alone is expected, and gets no line.
void about_shared_misses(const Plan& plan, Strings& lines) {
  std::map<Strings, Strings> names_by_cause;
  for (size_t at = 0; at < plan.decisions.size(); ++at) {
    const Decision& decision = plan.decisions[at];
    if (!decision.selected || !decision.missed_shared_by || decision.missed_shared_by->empty())
      continue;
    names_by_cause[*decision.missed_shared_by].push_back(
        at < plan.goals ? plan.name_of(at) : "the " + plan.title_of(at));
  }
  size_t shown = 0;
  for (const auto& [cause, names] : names_by_cause) {
    if (++shown > kMostInAdvice) break;
    lines.push_back(
        fmt::format("The shared cache missed for {}. The latest pass there differs in: {}.",
                    text::summarize(names, kMostInAdvice), text::summarize(cause, kMostInAdvice)));
  }
}

// The deepest files give way to their folders until the list is short. A folder that holds a
// project never stands in, since every change to that project would then count.
Strings as_few_paths(Strings files, const Workspace& workspace) {
  constexpr size_t kMostPaths = 8;
  std::set<std::string_view> too_wide{""};
  for (const auto& project : workspace.projects) {
    too_wide.insert(project.path);
    for (const auto above : path::ancestors(project.path)) too_wide.insert(above);
  }
  const auto depth_of = [&](const std::string& file) {
    return too_wide.contains(path::parent(file)) ? 0 : std::count(file.begin(), file.end(), '/');
  };
  for (auto depth = PTRDIFF_MAX; files.size() > kMostPaths && depth > 0;) {
    depth = 0;
    for (const auto& file : files) depth = std::max(depth, depth_of(file));
    for (auto& file : files) {
      if (depth > 0 && depth_of(file) == depth) file = std::string(path::parent(file));
    }
    sort_unique(files);
  }
  return files;
}

// A machine that has not run an action knows only what manifests, sources and the registry say.
void about_reads(const Plan& plan, const Outcome& outcome, Strings& lines, Edit& edit) {
  const auto& projects = plan.workspace->projects;
  // By project. Its tests and its tasks share one table.
  std::map<size_t, std::pair<Strings, Strings>> inputs_and_edges;
  for (const auto& [at, files] : outcome.undeclared_reads) {
    Strings& inputs = inputs_and_edges[plan.actions[at].project].first;
    inputs.insert(inputs.end(), files.begin(), files.end());
  }
  for (const auto& [at, builds] : outcome.missing_edges) {
    for (const size_t build : plan.actions[at].is_test() ? builds : std::vector<size_t>())
      inputs_and_edges[plan.actions[at].project].second.push_back(plan.project_of(build).name);
  }
  for (const auto& [at, used] : outcome.used_projects) {
    for (const size_t other : used)
      inputs_and_edges[plan.actions[at].project].second.push_back(projects[other].name);
  }
  if (inputs_and_edges.empty()) return;
  Strings readers;
  for (auto& [project, missing] : inputs_and_edges) {
    readers.push_back(projects[project].name);
    if (readers.size() > kMostInAdvice) continue;
    auto& [inputs, edges] = missing;
    sort_unique(inputs);
    sort_unique(edges);
    if (!inputs.empty())
      edit().add_to(projects[project], "inputs", as_few_paths(inputs, *plan.workspace));
    if (!edges.empty()) edit().add_to(projects[project], "depends_on", edges);
  }
  lines.push_back(
      fmt::format("{} read files outside {} inputs, which a machine that has not run "
                  "{} cannot know.",
                  text::summarize(readers, kMostInAdvice), readers.size() == 1 ? "its" : "their",
                  readers.size() == 1 ? "it" : "them"));
}

void about_unbuilt_files(const Plan& plan, const Outcome& outcome, Strings& lines, Edit& edit) {
  for (const auto& [project, unbuilt] : outcome.unbuilt) {
    lines.push_back(
        fmt::format("Tests read {}, which git ignores and no build here makes, so it may "
                    "be stale. Have it built, if `{}` makes it.",
                    unbuilt.file, unbuilt.build));
    edit().set(plan.workspace->projects[project], "build", formats::toml_string(unbuilt.build));
  }
}

void about_builds_left_out(const Plan& plan, Strings& lines) {
  Strings names;
  for (size_t at = 0; at < plan.goals; ++at) {
    const Decision& goal = plan.decisions[at];
    if (!goal.selected || goal.result.status != Status::Run) continue;
    for (const size_t build : plan.actions[at].after) {
      if (plan.actions[build].is_guessed && !plan.decisions[build].selected)
        names.push_back(plan.project_of(build).name);
    }
  }
  sort_unique(names);
  if (names.empty()) return;
  lines.push_back(
      fmt::format("Not built, since no test that ran reads the outputs: {}. `testwake run build "
                  "test` builds them too.",
                  text::summarize(names, kMostInAdvice)));
}

void about_reuse(const Plan& plan, const Outcome& outcome, Strings& lines) {
  Strings observed;
  Strings failed;
  for (size_t at = 0; at < plan.goals; ++at) {
    for (const auto& unit : outcome.results[at].units) {
      if (unit.reusing != Reusing::Observed) continue;
      observed.push_back(unit.name);
      if (unit.verdict == UnitResult::Verdict::Failed) failed.push_back(unit.name);
    }
    const bool is_whole = outcome.results[at].units.empty();
    if (!is_whole || plan.decisions[at].reusing != Reusing::Observed) continue;
    observed.push_back(plan.project_of(at).name);
    if (is_failure(outcome.results[at].status)) failed.push_back(observed.back());
  }
  if (!observed.empty()) {
    lines.push_back(fmt::format("Reuse would have left out {}. Of those, {} failed.",
                                text::summarize(observed, kMostInAdvice),
                                failed.empty() ? "none" : text::summarize(failed, kMostInAdvice)));
  }
  for (const size_t at : outcome.suspended) {
    const std::string& name = plan.project_of(at).name;
    Strings units;
    for (const auto& unit : outcome.results[at].units) {
      if (unit.reusing == Reusing::Audited && unit.verdict == UnitResult::Verdict::Failed)
        units.push_back(unit.name);
    }
    lines.push_back(
        fmt::format("An audit of {}{} failed, though the files that it reads had not changed. Its "
                    "reuse is suspended until `testwake resume {}`.",
                    name, units.empty() ? "" : " (" + text::summarize(units, kMostInAdvice) + ")",
                    shell::quote(name)));
  }
}

void about_finer_units(const Plan& plan, const Outcome& outcome, Strings& lines) {
  constexpr double kFewestSeconds = 2;
  constexpr double kSmallestShare = 0.25;
  double spent = 0;
  for (const auto& result : outcome.results) spent += result.cached ? 0 : result.seconds;
  // Units that run side by side take more time than their command.
  const double saved = std::min(outcome.seconds_not_isolated, spent);
  if (!plan.changes.everything.empty() || saved < kFewestSeconds || saved < kSmallestShare * spent)
    return;
  lines.push_back(fmt::format(
      "Finer units would have saved about {} of {}: `reuse = \"on\"` with `unit = \"file\"` "
      "leaves out test files that share a process too.",
      units::format_seconds(saved), units::format_seconds(spent)));
}

}  // namespace

Strings advice(const Plan& plan, const Outcome& outcome) {
  Strings lines;
  Edit edit{plan.registry};
  about_shared_misses(plan, lines);
  about_variables(plan, lines, edit);
  about_reads(plan, outcome, lines, edit);
  about_unbuilt_files(plan, outcome, lines, edit);
  if (edit.made) {
    lines.push_back(fmt::format("Put this in {}:", kRegistryFile));
    for (const auto& line : edit().lines()) lines.push_back("  " + line);
  }
  about_builds_left_out(plan, lines);
  about_reuse(plan, outcome, lines);
  about_finer_units(plan, outcome, lines);
  return lines;
}

}  // namespace testwake::report
