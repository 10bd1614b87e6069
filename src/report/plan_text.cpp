#include "testwake/report/plan_text.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/policy/admit.hpp"
#include "testwake/report/unrun.hpp"

#include <fmt/format.h>
#include <set>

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
  std::set<size_t> projects;
  for (size_t at = 0; at < plan.goals; ++at) {
    if (plan.decisions[at].selected) projects.insert(plan.actions[at].project);
  }
  const size_t selected = projects.size();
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
                     text::count(plan.workspace->projects.size(), "project"), base,
                     cause.empty() ? "" : ": ", cause);
}

namespace {

std::string tally_of_statuses(const std::vector<Result>& results, bool is_plan) {
  std::map<std::string, size_t, std::less<>> counts;
  for (const auto& result : results)
    ++counts[failed_in_quarantine(result) ? "failed in quarantine" : label_of(result)];
  const size_t replayed = is_plan ? 0 : std::exchange(counts["cached"], 0);
  counts["passed"] += replayed;
  Strings parts;
  for (const char* label :
       {"run", "passed", "cached", "flaky", "failed", "failed in quarantine", "timeout", "blocked",
        "cancelled", "other-shard", "unaffected", "no-tests"}) {
    const bool always = text::is_one_of(label, {"unaffected", "no-tests"}) ||
                        (is_plan ? text::is_one_of(label, {"run", "cached"})
                                 : text::is_one_of(label, {"passed", "failed"}));
    if (counts[label] == 0 && !always) continue;
    parts.push_back(
        fmt::format("{} {}", counts[label], label == std::string_view("run") ? "to run" : label));
    if (!is_plan && label == std::string_view("passed"))
      parts.back() += fmt::format(" ({} cached)", replayed);
  }
  return text::join(parts, ", ");
}

}  // namespace

std::string tally(const std::vector<Result>& results) { return tally_of_statuses(results, false); }

std::string title_of(const SummaryRow& producer) {
  return fmt::format("{} of {}", producer.task, producer.name);
}

Strings producers_awaited(const Plan& plan, size_t action) {
  Strings titles;
  const Decision& decision = plan.decisions[action];
  std::set<size_t> seen;
  for (auto pending = decision.waits ? decision.producers : std::vector<size_t>();
       !pending.empty();) {
    const size_t producer = pending.back();
    pending.pop_back();
    if (!seen.insert(producer).second) continue;
    const Decision& before = plan.decisions[producer];
    if (before.result.status == Status::Run || before.needs_restore) {
      titles.push_back(plan.title_of(producer));
    } else {
      pending.insert(pending.end(), before.producers.begin(), before.producers.end());
    }
  }
  sort_unique(titles);
  return titles;
}

std::string rerun_command(const Plan& plan, size_t action, const Result& result,
                          const Strings& test_arguments) {
  constexpr size_t kMostFiles = 10;
  const Action& own = plan.actions[action];
  if (action >= plan.goals) return one_line(own.commands, "");
  std::string line =
      fmt::format("testwake {}--project {} --retry-failed",
                  own.is_test() || plan.is_suite ? "" : "run " + shell::quote(own.task) + ' ',
                  shell::quote(plan.project_of(action).name));
  Strings files;
  for (const auto& unit : result.units) {
    if (unit.verdict == UnitResult::Verdict::Failed) files.push_back(unit.file);
  }
  sort_unique(files);
  if (files.size() <= kMostFiles && !contains(files, "")) {
    for (const auto& file : files) line += " --only " + shell::quote(file);
  }
  if (!test_arguments.empty()) line += " --";
  for (const auto& argument : test_arguments) line += ' ' + shell::quote(argument);
  return line;
}

std::string about_quarantine(const Strings& names) {
  return "Failed in quarantine, which does not fail the run: " + text::join(names, ", ");
}

void show_plan(Terminal& terminal, const Plan& plan, bool with_unaffected) {
  constexpr size_t kWidestName = 40;
  constexpr size_t kMostAwaited = 3;
  std::vector<std::pair<size_t, std::string>> rows;
  std::vector<Result> results;
  size_t width = 0;
  for (size_t at = 0; at < plan.decisions.size(); ++at) {
    const bool is_goal = at < plan.goals;
    if (is_goal) results.push_back(plan.decisions[at].result);
    if (!plan.decisions[at].selected && !(is_goal && with_unaffected)) continue;
    rows.emplace_back(at, is_goal ? plan.name_of(at) : plan.title_of(at));
    width = std::clamp(rows.back().second.size(), width, kWidestName);
  }
  terminal.say(headline(plan));
  for (const auto& [at, name] : rows) {
    const Decision& decision = plan.decisions[at];
    std::string words = decision.reason.describe() + about_units(decision);
    if (const Strings awaited = producers_awaited(plan, at); !awaited.empty())
      words += "; depends on the " + text::summarize(awaited, kMostAwaited);
    terminal.line(
        terminal.styled(fmt::format("{:<10} {:<{}}  ", label_of(decision.result), name, width)) +
        terminal.styled(words, Colour::Faint));
  }
  for (const auto& line : about_unrun_tests(plan, results)) terminal.say(line, Colour::Yellow);
  terminal.say(tally_of_statuses(results, true));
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
    if (is_failure(row.result.status)) show(title_of(row), row.result);
  }
  for (const auto& row : summary.projects) {
    if (row.selected) show(row.name, row.result);
  }
  for (const auto& problem : summary.problems) {
    terminal.say("error: " + problem, Colour::Red);
  }
  if (const Strings quarantined = summary.quarantined(); !quarantined.empty())
    terminal.say(about_quarantine(quarantined), Colour::Yellow);
  terminal.say((summary.problems.empty() ? "" : "Incomplete: ") + tally(summary.results()),
               policy::has_passed(summary) ? Colour::Green : Colour::Red);
  terminal.flush();
}

}  // namespace testwake::report
