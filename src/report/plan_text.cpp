#include "testwake/report/plan_text.hpp"

#include <fmt/core.h>

#include "testwake/formats/documents.hpp"
#include "testwake/model/registry.hpp"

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
      changes.base ? fmt::format("base {} ({:.10})", changes.base->ref, changes.base->commit)
                   : "no base";
  std::string cause = changes.everything;
  if (cause.empty() && (changes.base || !changes.changes.empty())) {
    cause = text::count(changes.changes.size(), "file") + " changed";
    if (changes.unseen > 0) cause += fmt::format(", and {} ignored", changes.unseen);
  }
  return fmt::format("{}{} of {} selected, {}{}{}",
                     plan.share ? "shard " + plan.share->shard.describe() + ": " : "", selected,
                     text::count(plan.decisions.size(), "project"), base, cause.empty() ? "" : ": ",
                     cause);
}

std::string tally(const std::vector<Result>& results) {
  std::map<std::string, size_t, std::less<>> counts;
  for (const auto& result : results)
    ++counts[is_excused(result) ? "failed in quarantine" : label_of(result)];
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

std::string about_excused(const Strings& names) {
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
  terminal.line(terminal.styled(headline(plan)));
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
  terminal.line(tally(results));
}

void show_merged(Terminal& terminal, const Summary& summary, bool only_failures) {
  const auto show = [&](const std::string& name, const Result& result) {
    const bool fell_short = is_failure(result.status) || result.status == Status::Cancelled;
    if (only_failures && !fell_short) return;
    terminal.line(terminal.styled(fmt::format("{:<10} {}{}{}", label_of(result), name,
                                              result.note.empty() ? "" : ": ", result.note),
                                  fell_short ? Colour::Red : Colour::Plain));
  };
  terminal.line(terminal.styled(summary.headline));
  for (const auto& row : summary.builds) {
    if (is_failure(row.result.status)) show("build of " + row.name, row.result);
  }
  for (const auto& row : summary.projects) {
    if (row.selected) show(row.name, row.result);
  }
  for (const auto& problem : summary.problems) {
    terminal.line(terminal.styled("error: " + problem, Colour::Red));
  }
  if (const Strings excused = summary.excused(); !excused.empty())
    terminal.line(terminal.styled(about_excused(excused), Colour::Yellow));
  terminal.line(
      terminal.styled((summary.problems.empty() ? "" : "Incomplete: ") + tally(summary.results()),
                      summary.passed() ? Colour::Green : Colour::Red));
  terminal.flush();
}

void show_why(Terminal& terminal, const Plan& plan, size_t project, const Strings& about_cache) {
  const Decision& decision = plan.decisions[project];
  const auto say = [&](const std::string& text) { terminal.line(terminal.styled(text)); };
  std::string subject = plan.workspace->projects[project].name;
  say(headline(plan));
  say(fmt::format("The project {} is {}: {}.", subject,
                  decision.selected ? "selected" : "not selected", decision.reason.describe()));
  for (const Step* step = decision.reason.steps.get(); step != nullptr; step = step->next.get()) {
    say(fmt::format("  - {} {}", subject, step->describe()));
    if (step->kind == Step::Kind::DependsOn || step->kind == Step::Kind::Contains) {
      subject = step->subject;
    } else if (step->kind == Step::Kind::Unreadable) {
      subject = "another project";
    }
  }
  if (decision.reason.steps) say(fmt::format("  - {} changed", decision.reason.subject));
  for (const auto& line : about_cache) say(line);
}

void show_trails(Terminal& terminal, const std::vector<UnitTrail>& trails) {
  const auto say = [&](const std::string& text) { terminal.line(terminal.styled(text)); };
  for (const auto& [name, reason, chain] : trails) {
    say(reason.empty()
            ? fmt::format("The unit {} has passed on the files that it reads, as they are now.",
                          name)
            : fmt::format("The unit {} has to run: {}.", name, reason));
    for (size_t at = 0; at < chain.size(); ++at) {
      say(fmt::format("  - {} {} {}", at == 0 ? "it" : "which",
                      at + 1 < chain.size() ? "needs" : "reads", chain[at]));
    }
  }
}

std::string table_asking_for_command(const Project& project) {
  return fmt::format("[packages.{}]\npath = {}\ntest = \"COMMAND\"  # or: test = false",
                     formats::toml_string(project.name),
                     formats::toml_string(path::display(project.path)));
}

std::string missing_commands(const Plan& plan, bool registry_lists_packages) {
  Strings names;
  std::string tables;
  for (size_t at = 0; at < plan.decisions.size(); ++at) {
    const Project& project = plan.workspace->projects[at];
    if (plan.decisions[at].result.status != Status::NoTests || !project.lacks_command) continue;
    names.push_back(project.name);
    tables += "\n\n" + table_asking_for_command(project);
  }
  if (names.empty()) return "";
  constexpr size_t kMostNamed = 5;
  return fmt::format("no command runs the test files of {}. Say how in {}:{}{}",
                     text::summarize(names, kMostNamed), kRegistryFile,
                     registry_lists_packages ? "" : "\n\ndiscover = true  # above every table",
                     tables);
}

}  // namespace testwake::report
