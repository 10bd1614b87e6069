#include "advice.hpp"

#include <fmt/core.h>

#include "testwake/base/shell.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/model/registry.hpp"

namespace testwake::report {
namespace {

constexpr size_t kMostInAdvice = 5;

std::string toml_list(Strings values) {
  for (auto& value : values) value = formats::toml_string(value);
  return '[' + text::join(values, ", ") + ']';
}

void about_variables(const Plan& plan, Strings& lines) {
  Strings names;
  for (const auto& decision : plan.decisions) {
    names.insert(names.end(), decision.missed_by_variables.begin(),
                 decision.missed_by_variables.end());
  }
  sort_unique(names);
  if (names.empty()) return;
  lines.push_back(fmt::format(
      "Only variables kept results from being replayed: {}. If no test reads them, put this in {}:",
      text::join(names, ", "), kRegistryFile));
  lines.push_back("  env.ignore = " + toml_list(names));
}

// The deepest files give way to their folders until the list is short.
Strings as_few_paths(Strings files) {
  constexpr size_t kMostPaths = 8;
  const auto depth_of = [](const std::string& file) {
    return std::count(file.begin(), file.end(), '/');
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

void about_reads(const Plan& plan, const Outcome& outcome, Strings& lines) {
  size_t shown = 0;
  for (const auto& [at, files] : outcome.undeclared_reads) {
    if (shown++ == kMostInAdvice) {
      return lines.push_back(fmt::format("So did {} more, which --json lists.",
                                         outcome.undeclared_reads.size() - kMostInAdvice));
    }
    const Project& project = plan.project_of(at);
    const Action& action = plan.actions[at];
    lines.push_back(
        fmt::format("The {} of {} read files outside its inputs. A machine that has not run "
                    "{} cannot know, so add to its table in {} (`testwake init` writes "
                    "a first one):",
                    action.is_test() ? "tests" : action.task, project.name,
                    action.is_test() ? "them" : "it", kRegistryFile));
    lines.push_back("  inputs = " + toml_list(as_few_paths(files)));
  }
}

void about_builds(const Plan& plan, const Outcome& outcome, Strings& lines) {
  size_t shown = 0;
  for (const auto& [at, builds] : outcome.missing_edges) {
    if (!plan.actions[at].is_test() || shown++ >= kMostInAdvice) continue;
    Strings names;
    for (const size_t build : builds) names.push_back(plan.project_of(build).name);
    lines.push_back(
        fmt::format("The tests of {} read what another project builds. A machine that has not run "
                    "them cannot know, so add to its table in {} (`testwake init` writes a first "
                    "one):",
                    plan.project_of(at).name, kRegistryFile));
    lines.push_back("  depends_on = " + toml_list(names));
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

}  // namespace

Strings advice(const Plan& plan, const Outcome& outcome) {
  Strings lines;
  about_variables(plan, lines);
  about_reads(plan, outcome, lines);
  about_builds(plan, outcome, lines);
  about_builds_left_out(plan, lines);
  about_reuse(plan, outcome, lines);
  return lines;
}

}  // namespace testwake::report
