#include "testwake/report/adoption.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "testwake/report/missing_commands.hpp"

namespace testwake::report {
namespace {

constexpr size_t kMostListed = 10;

void show_chart(Terminal& terminal, const Replay& replay) {
  constexpr std::array kBands{"none", "up to 25%", "up to 50%", "up to 75%", "under 100%", "all"};
  constexpr size_t kWidth = 40;
  std::array<size_t, kBands.size()> counts{};
  for (const auto& commit : replay.commits) {
    ++counts.at(commit.is_full_run() ? kBands.size() - 1
                                     : static_cast<size_t>(std::ceil(commit.project_share() * 4)));
  }
  const size_t tallest = *std::max_element(counts.begin(), counts.end());
  terminal.say("Projects selected  Commits");
  for (size_t band = 0; band < kBands.size(); ++band) {
    const std::string bar((counts[band] * kWidth + tallest - 1) / tallest, '#');
    terminal.line(fmt::format(
        "{:>17}  {:>7}{}{}", kBands[band], counts[band], bar.empty() ? "" : "  ",
        terminal.styled(bar, band + 1 == kBands.size() ? Colour::Yellow : Colour::Green)));
  }
}

std::string commented(std::string_view lines) {
  return "# " + text::replace_all(lines, "\n", "\n# ") + '\n';
}

}  // namespace

void show_replay(Terminal& terminal, const Replay& replay, bool with_commits) {
  const size_t total = replay.commits.size();
  if (total == 0) return terminal.say("No commit here has a parent to compare with.");
  terminal.say(fmt::format(
      "Over the last {}, testwake would have selected {:.0f}% of the tested projects on average.",
      text::count(total, "commit"), replay.mean_project_share() * 100));
  const auto time = replay.mean_time_share();
  terminal.say(time ? fmt::format("That is {:.0f}% of the test time on record.", *time * 100)
                    : "No test time is on record; run `testwake --all` once to see its share.");
  terminal.say("");
  show_chart(terminal, replay);
  terminal.say("");
  terminal.say(
      fmt::format("Full runs: {} ({:.0f}%)", replay.full_runs(),
                  100.0 * static_cast<double>(replay.full_runs()) / static_cast<double>(total)));
  auto causes = replay.causes();
  causes.resize(std::min(causes.size(), kMostListed));
  for (const auto& [cause, count] : causes) terminal.say(fmt::format("{:>6}  {}", count, cause));
  if (!with_commits) return;
  terminal.say("");
  for (const auto& commit : replay.commits) {
    terminal.say(fmt::format("{:.10}  {:>3} of {:<3}  {}", commit.id, commit.selected.size(),
                             commit.tested, commit.subject));
  }
}

void show_findings(Terminal& terminal, const std::vector<Finding>& findings, bool in_full) {
  size_t problems = 0;
  for (const auto& finding : findings) {
    problems += finding.is_problem ? 1 : 0;
    terminal.say(fmt::format("{}: {}", finding.is_problem ? "problem" : "note", finding.title),
                 finding.is_problem ? Colour::Red : Colour::Yellow);
    const size_t shown =
        in_full ? finding.details.size() : std::min(finding.details.size(), 2 * kMostListed);
    for (size_t at = 0; at < shown; ++at) terminal.say("  - " + finding.details[at]);
    if (shown < finding.details.size()) {
      terminal.say(fmt::format("  - and {} more, which -v lists", finding.details.size() - shown));
    }
    terminal.say("  " + finding.cure);
    const auto settings = text::lines(finding.settings);
    if (!in_full && !finding.is_problem && settings.size() > kMostListed) {
      terminal.say("  With -v, the lines to paste follow.");
    } else {
      for (const auto line : settings) terminal.say(fmt::format("    {}", line));
    }
    terminal.say("");
  }
  terminal.say(fmt::format("{}, {}", text::count(problems, "problem"),
                           text::count(findings.size() - problems, "note")));
}

std::string starter_registry(const Workspace& workspace, const tools::Gaps& gaps) {
  std::string out = R"(# Settings for testwake. Paths and globs are relative to this folder.
version = 1

# Projects come from their manifests; `testwake graph` lists them. Tables below add to that.
discover = true

# The branch to compare with, if it is not the remote's default.
# base = "main"

# Files that no test reads. `testwake doctor` names those that most often select everything.
# ignore = ["docs/**"]

# Variables that no test reads, and so should not keep a result from being replayed.
# env.ignore = ["MY_SESSION_*"]

# A table adds a project, or overrides the discovered one at its path.
# [packages.end-to-end]
# path = "tests/e2e"
# test = "./run.sh"
# depends_on = ["api"]
# inputs = ["proto/**"]
)";
  // One edit keeps the tables' names apart. Each offer takes the lines that it has added.
  RegistryEdit edit(out);
  size_t taken = 1;
  const auto offer = [&](const std::string& comment) {
    const Strings lines = edit.lines();
    if (lines.size() <= taken) return;
    out += '\n' + commented(text::printable(comment));
    for (; taken < lines.size(); ++taken) out += commented(lines[taken]);
  };
  for (const auto& project : workspace.projects) {
    if (!project.lacks_command) continue;
    ask_for_command(project, edit);
    offer("This project has test files, and no command that runs them.");
  }
  for (const auto& suite : workspace.unknown_suites) {
    ask_for_command(workspace, suite, edit);
    offer("This folder has tests whose command testwake does not know.");
  }
  for (const auto& gap : gaps.commands) {
    if (gap.source != tools::Gap::Source::Ci || gap.has_blanks) continue;
    edit.add_suite(workspace, gap.command);
    offer(fmt::format("CI runs this ({}), and testwake does not.", gap.origin.describe()));
  }
  return out;
}

}  // namespace testwake::report
