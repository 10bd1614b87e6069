#include "testwake/report/console.hpp"

#include <fmt/format.h>

#include "advice.hpp"
#include "closing_lines.hpp"
#include "testwake/base/units.hpp"
#include "testwake/report/plan_text.hpp"
#include "testwake/report/unrun.hpp"

namespace testwake::report {
namespace {

Colour colour_of(const Result& result) {
  if (result.status == Status::Passed) return Colour::Green;
  return is_fatal(result) ? Colour::Red : Colour::Yellow;
}

std::string details_of(const Result& result) {
  Strings parts;
  if (result.quarantined) parts.emplace_back("quarantined");
  if (result.cached) {
    parts.push_back(result.status != Status::Failed
                        ? "cached"
                        : fmt::format("cached {} ago", units::format_seconds(result.age_seconds)));
  }
  if (result.status == Status::Failed) parts.push_back(fmt::format("exit {}", result.exit_code));
  if (result.attempts > 1) parts.push_back(text::count(result.attempts, "attempt"));
  if (result.seconds > 0) parts.push_back(units::format_seconds(result.seconds));
  if (!result.note.empty()) parts.push_back(result.note);
  return parts.empty() ? "" : fmt::format(" ({})", text::join(parts, ", "));
}

}  // namespace

Console::Console(Terminal& terminal, const Plan& plan, Options options)
    : terminal_(terminal),
      plan_(plan),
      options_(std::move(options)),
      started_(units::steady_seconds()) {
  for (size_t at = 0; at < plan.goals; ++at) {
    if (plan.decisions[at].result.status == Status::Run) unfinished_.insert(at);
  }
  to_run_ = unfinished_.size();
  terminal_.say(headline(plan));
}

std::string Console::label_of(size_t action) const {
  return action < plan_.goals ? plan_.name_of(action) : plan_.title_of(action);
}

bool Console::is_member(size_t action) const {
  const auto& commands = plan_.actions[action].commands;
  return !commands.empty() && commands.front().membership;
}

void Console::started(const std::vector<size_t>& actions) {
  for (const size_t at : actions) running_[at] = units::steady_seconds();
}

void Console::postponed(size_t action) {
  running_.erase(action);
  if (!plan_.decisions[action].selected) unfinished_.erase(action);
}

void Console::finished(size_t action, const Result& result) {
  running_.erase(action);
  unfinished_.erase(action);
  // A project with only steps of the suite has had a line for each.
  const auto is_own_step = [&](const Task& step) { return step.project == action && step.command; };
  if (result.status == Status::NoTests && plan_.actions[action].commands.empty() &&
      std::ranges::any_of(plan_.workspace->steps, is_own_step)) {
    return;
  }
  show_ending(label_of(action), result,
              action < plan_.goals ? plan_.decisions[action].reason.describe() : "",
              is_member(action));
}

void Console::show_ending(const std::string& name, const Result& result, std::string_view reason,
                          bool may_be_shared) {
  const Status status = result.status;
  if (options_.quiet || status == Status::Cancelled || status == Status::OtherShard) return;
  const bool is_folded = options_.folds && (status == Status::Passed || status == Status::NoTests);
  if (is_folded && (result.cached || status == Status::NoTests)) return;
  if (is_failure(status) || is_folded || !result.log.content)
    return terminal_.line(heading(name, result, reason));
  terminal_.begin_group(heading(name, result, reason));
  show_log(name, result, may_be_shared);
  terminal_.end_group();
}

std::optional<double> Console::seconds_left() const {
  double total = 0;
  double longest = 0;
  for (const size_t at : unfinished_) {
    const auto expected = plan_.decisions[at].expected_seconds;
    if (!expected) return std::nullopt;
    const auto running = running_.find(at);
    const double spent = running == running_.end() ? 0 : units::steady_seconds() - running->second;
    total += std::max(*expected - spent, 0.0);
    longest = std::max(longest, *expected - spent);
  }
  return total > 0 ? std::optional(std::max(longest, total / options_.jobs)) : std::nullopt;
}

void Console::waiting() {
  constexpr size_t kMostNamed = 3;
  if (!terminal_.is_live()) return terminal_.flush();
  Strings names;
  for (const auto& [at, since] : running_) names.push_back(label_of(at));
  const auto left = seconds_left();
  const std::string time =
      left ? fmt::format("about {} left", units::format_seconds(*left))
           : units::format_seconds(units::steady_seconds() - started_) + " so far";
  terminal_.status(fmt::format("[{}/{}] {}, running {}", to_run_ - unfinished_.size(), to_run_,
                               time, text::summarize(names, kMostNamed)));
}

std::string Console::heading(std::string_view name, const Result& result,
                             std::string_view reason) const {
  return terminal_.styled(fmt::format("--- {} {}", name_of(result.status), name),
                          colour_of(result)) +
         terminal_.styled(details_of(result)) +
         (reason.empty() ? "" : terminal_.styled(fmt::format(": {}", reason), Colour::Faint));
}

void Console::show_log(std::string_view name, const Result& result, bool may_be_shared) {
  if (!result.log.content) return;
  if (may_be_shared) {
    const auto [first, is_new] = shown_.emplace(result.log.id, name);
    if (!is_new) {
      return terminal_.say("Its output is shown under " + first->second + '.', Colour::Faint);
    }
  }
  terminal_.log(result.log.content);
}

void Console::show_failures(const Outcome& outcome) {
  // A failure's log comes last, even if a member that passed in the same run has shown it.
  shown_.clear();
  const auto show = [&](size_t action, const Result& result) {
    if (!is_failure(result.status)) return;
    terminal_.say("");
    terminal_.line(heading(label_of(action), result, ""));
    // A replayed failure has only the command that the project is known by.
    const std::string command =
        result.cached ? one_line(plan_.actions[action].commands, "") : result.command;
    if (!command.empty()) terminal_.say("$ " + command, Colour::Faint);
    show_log(label_of(action), result, action < plan_.goals && is_member(action));
    terminal_.say("Rerun it: " + rerun_command(plan_, action, result, options_.test_arguments));
  };
  for (const auto& [action, result] : outcome.producers) show(action, result);
  const auto show_project = [&](size_t at) { show(at, outcome.results[at]); };
  for (size_t at = 0; at < outcome.results.size(); ++at) {
    if (outcome.results[at].status != Status::Blocked) show_project(at);
  }
  // One failure may block many projects, which must not push its log off the screen.
  constexpr size_t kMostBlocked = 10;
  Strings blocked;
  for (size_t at = 0; at < outcome.results.size(); ++at) {
    const Result& result = outcome.results[at];
    if (result.status != Status::Blocked) continue;
    if (result.log.content && !shown_.contains(result.log.id)) {
      show_project(at);
    } else {
      blocked.push_back(label_of(at));
    }
  }
  if (blocked.empty()) return;
  terminal_.say("");
  terminal_.say("Blocked, and so not tested: " + text::summarize(blocked, kMostBlocked),
                Colour::Red);
}

void Console::finish(const Outcome& outcome) {
  show_failures(outcome);
  terminal_.say("");
  for (const auto& line : advice(plan_, outcome)) terminal_.say(line);
  for (const auto& line : about_unrun_tests(plan_, outcome.results))
    terminal_.say(line, Colour::Yellow);
  Strings quarantined;
  for (size_t at = 0; at < outcome.results.size(); ++at) {
    if (failed_in_quarantine(outcome.results[at])) quarantined.push_back(label_of(at));
  }
  if (!quarantined.empty()) terminal_.say(about_quarantine(quarantined), Colour::Yellow);
  for (const auto& line : about_spent_budget(plan_, outcome)) terminal_.say(line, Colour::Yellow);
  if (const std::string saved = about_savings(outcome); !saved.empty()) terminal_.say(saved);
  const bool failed = std::any_of(outcome.results.begin(), outcome.results.end(), is_fatal);
  const Colour otherwise =
      quarantined.empty() && !outcome.spent_budget ? Colour::Green : Colour::Yellow;
  const char* start = outcome.spent_budget ? "Unfinished: " : "";
  terminal_.say(fmt::format("{}{} in {}", outcome.signal != 0 ? "Interrupted: " : start,
                            tally(outcome.results), units::format_seconds(outcome.seconds)),
                failed || outcome.signal != 0 ? Colour::Red : otherwise);
  terminal_.flush();
}

}  // namespace testwake::report
