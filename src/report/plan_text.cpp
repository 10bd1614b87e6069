#include "testwake/report/plan_text.hpp"

#include <fmt/core.h>

namespace testwake::report {
namespace {

std::string label_of(const Result& result) {
  if (!result.cached || result.status == Status::NoTests)
    return std::string(name_of(result.status));
  return result.status == Status::Passed ? "cached" : "failed";
}

std::string about_units(const Decision& decision) {
  if (!decision.units || decision.units->known.empty()) return "";
  const auto& known = decision.units->known;
  const auto reused = std::count_if(known.begin(), known.end(), [](const UnitResult& unit) {
    return unit.reusing == Reusing::Reused;
  });
  return fmt::format(" ({} of {} reused)", reused, text::count(known.size(), "known unit"));
}

}  // namespace

std::string headline(const Plan& plan) {
  const ChangeSet& changes = plan.changes;
  const auto selected = std::count_if(plan.decisions.begin(), plan.decisions.end(),
                                      [](const Decision& each) { return each.selected; });
  const std::string base =
      changes.base ? fmt::format(", base {} ({:.10})", changes.base->ref, changes.base->commit)
                   : "";
  std::string cause = changes.everything;
  if (cause.empty() && (changes.base || !changes.changes.empty())) {
    cause = text::count(changes.changes.size(), "file") + " changed";
    if (changes.unseen > 0) cause += fmt::format(", and {} ignored", changes.unseen);
  }
  return fmt::format("{}{} of {} selected{}{}{}",
                     plan.share ? "shard " + plan.share->shard.describe() + ": " : "", selected,
                     text::count(plan.decisions.size(), "project"), base, cause.empty() ? "" : ": ",
                     cause);
}

std::string tally(const std::vector<Result>& results) {
  std::map<std::string, size_t, std::less<>> counts;
  for (const auto& result : results)
    ++counts[failed_in_quarantine(result) ? "failed in quarantine" : label_of(result)];
  const bool is_plan = counts.contains("run");
  Strings parts;
  for (const char* label :
       {"run", "passed", "cached", "flaky", "failed", "failed in quarantine", "timeout", "blocked",
        "cancelled", "other-shard", "unaffected", "no-tests"}) {
    const bool always = text::is_one_of(label, {"cached", "unaffected", "no-tests"}) ||
                        (!is_plan && text::is_one_of(label, {"passed", "failed"}));
    if (counts[label] == 0 && !always) continue;
    parts.push_back(
        fmt::format("{} {}", counts[label], label == std::string_view("run") ? "to run" : label));
  }
  return text::join(parts, ", ");
}

std::string build_title(std::string_view project) { return fmt::format("build of {}", project); }

std::string what_is_built(const Project& project) {
  if (!project.build || project.build->folder == project.path) return project.name;
  const RepoPath& folder = project.build->folder;
  return folder.empty() ? "the workspace" : "the workspace in " + folder;
}

std::string about_quarantine(const Strings& names) {
  return "Failed in quarantine, which does not fail the run: " + text::join(names, ", ");
}

void show_plan(Terminal& terminal, const Plan& plan, bool with_unaffected) {
  constexpr size_t kWidestName = 40;
  const auto& projects = plan.workspace->projects;
  const auto is_shown = [&](size_t at) { return with_unaffected || plan.decisions[at].selected; };
  size_t width = 0;
  for (size_t at = 0; at < projects.size(); ++at) {
    if (is_shown(at)) width = std::clamp(projects[at].name.size(), width, kWidestName);
  }
  terminal.say(headline(plan));
  std::vector<Result> results;
  for (size_t at = 0; at < projects.size(); ++at) {
    const Decision& decision = plan.decisions[at];
    results.push_back(decision.result);
    if (!is_shown(at)) continue;
    terminal.line(
        terminal.styled(
            fmt::format("{:<10} {:<{}}  ", label_of(decision.result), projects[at].name, width)) +
        terminal.styled(decision.reason.describe() + about_units(decision), Colour::Faint));
  }
  terminal.say(tally(results));
}

void show_merged(Terminal& terminal, const Summary& summary, bool only_failures) {
  const auto show = [&](const std::string& name, const Result& result) {
    const bool fails = is_failure(result.status) || result.status == Status::Cancelled;
    if (only_failures && !fails) return;
    terminal.say(fmt::format("{:<10} {}{}{}", label_of(result), name,
                             result.note.empty() ? "" : ": ", result.note),
                 fails ? Colour::Red : Colour::Plain);
  };
  terminal.say(summary.headline);
  for (const auto& row : summary.builds) {
    if (is_failure(row.result.status)) show(build_title(row.name), row.result);
  }
  for (const auto& row : summary.projects) {
    if (row.selected) show(row.name, row.result);
  }
  for (const auto& problem : summary.problems) {
    terminal.say("error: " + problem, Colour::Red);
  }
  if (const Strings excused = summary.excused(); !excused.empty())
    terminal.say(about_quarantine(excused), Colour::Yellow);
  terminal.say((summary.problems.empty() ? "" : "Incomplete: ") + tally(summary.results()),
               summary.passed() ? Colour::Green : Colour::Red);
  terminal.flush();
}

}  // namespace testwake::report
