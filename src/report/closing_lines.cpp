#include "closing_lines.hpp"

#include <fmt/format.h>

#include "testwake/base/units.hpp"

namespace testwake::report {

std::string about_savings(const Outcome& outcome) {
  size_t projects = 0;
  size_t tests = 0;
  size_t reused_units = 0;
  double seconds = 0;
  for (const auto& result : outcome.results) {
    if (result.cached && result.status == Status::Passed) {
      ++projects;
      tests += result.cases.size();
      seconds += result.seconds;
    }
    // A replayed pass may itself have reused units, whose time is not in its own.
    for (const auto& unit : result.units) {
      if (unit.reusing != Reusing::Reused) continue;
      reused_units += result.cached ? 0 : 1;
      seconds += unit.seconds;
    }
  }
  for (const auto& [action, result] : outcome.producers)
    seconds += result.cached ? result.seconds : 0;
  Strings parts;
  if (projects > 0) {
    parts.push_back("replaying " + text::count(projects, "project") +
                    (tests > 0 ? " with " + text::count(tests, "test") : ""));
  }
  if (reused_units > 0) parts.push_back("reusing " + text::count(reused_units, "unit"));
  return parts.empty() ? ""
                       : fmt::format("Saved about {} by {}.", units::format_seconds(seconds),
                                     text::join(parts, " and "));
}

Strings about_spent_budget(const Plan& plan, const Outcome& outcome) {
  constexpr size_t kMostLeftNamed = 10;
  if (!outcome.spent_budget) return {};
  const SpentBudget& spent = *outcome.spent_budget;
  Strings left;
  Strings too_long;
  for (size_t at = 0; at < outcome.results.size(); ++at) {
    if (outcome.results[at].status != Status::Cancelled) continue;
    const Decision& decision = plan.decisions[at];
    const auto files = spent.files_left.find(at);
    left.push_back(plan.name_of(at));
    if (files != spent.files_left.end())
      left.back() += fmt::format(" ({})", text::count(files->second.size(), "test file"));
    const bool is_one_piece =
        !decision.units || !decision.units->keeps_parts || decision.units->known.empty();
    if (is_one_piece && decision.expected_seconds.value_or(0) > spent.seconds) {
      too_long.push_back(fmt::format("{} ({})", plan.name_of(at),
                                     units::format_seconds(decision.expected_seconds.value_or(0))));
    }
  }
  Strings lines{fmt::format("The budget of {} is spent. Left to run: {}. Run again to go on.",
                            units::format_seconds(spent.seconds),
                            text::summarize(left, kMostLeftNamed))};
  if (!too_long.empty()) {
    lines.push_back("These pass only in one piece, and need a larger budget: " +
                    text::summarize(too_long, kMostLeftNamed));
  }
  const auto share = spent.caught_share();
  lines.push_back(
      share
          ? fmt::format(
                "The part that ran holds {:.0f}% of the {} earlier failures of these tests.",
                *share * 100, spent.past_failures)
          : fmt::format("There is too little history to tell what share of failures the part that "
                        "ran would catch: {} of the {} needed.",
                        text::count(spent.past_failures, "failure"), SpentBudget::kFewestFailures));
  return lines;
}

}  // namespace testwake::report
