#include "budget.hpp"

#include "../planning/action_graph.hpp"
#include "test_running.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/units.hpp"
#include "testwake/policy/wake.hpp"
#include "testwake/schedule/slices.hpp"

namespace testwake::engine {
namespace {

constexpr std::string_view kLeastTimesFile = "budget";
constexpr std::string_view kLeastTimesFormat = "testwake least times 1";
constexpr size_t kMostLeastTimes = 10'000;
constexpr double kMillisecondsInSecond = 1000;

// Units' times leave out the runner's start and the loading of files. So the first round is small,
// and shows how much more a slice takes.
constexpr double kShareOfFirstRound = 0.3;
constexpr double kShareOfLaterRound = 0.8;
constexpr double kSecondsToLoadFile = 0.05;
// What has never been timed is taken to need this share of the budget.
constexpr double kShareOfUntimed = 0.05;

bool has_verdict(const UnitResult& unit) {
  return unit.reusing != Reusing::Reused &&
         (unit.passed() || unit.verdict == UnitResult::Verdict::Failed);
}

// How much longer than their units' times the goals' last runs took. Loading a file may take far
// longer than its tests. A run that reused units shows too little, so this is never below 1.
double scale_of_last_runs(const Plan& plan, const std::vector<size_t>& goals) {
  double took = 0;
  double expected = 0;
  for (const size_t goal : goals) {
    const Decision& decision = plan.decisions[goal];
    if (!decision.units || decision.units->known.empty() || !decision.expected_seconds) continue;
    took += *decision.expected_seconds;
    std::set<std::string_view> files;
    for (const auto& unit : decision.units->known)
      expected += unit.seconds + (files.insert(unit.file).second ? kSecondsToLoadFile : 0);
  }
  return expected > 0 ? std::max(took / expected, 1.0) : 1;
}

// A setting that one member leaves in a process may fail another, so they have to start together.
bool may_affect_members(const Decision& decision) {
  return !decision.units ||
         std::ranges::any_of(decision.units->process.changes, policy::runs_along);
}

// By goal: all of its batch, if those run whole and in one round.
std::map<size_t, std::vector<size_t>> bound_members(const Plan& plan,
                                                    const std::vector<size_t>& goals,
                                                    const std::set<size_t>& undivided) {
  std::map<size_t, std::vector<size_t>> bound;
  for (const auto& group : group_into_invocations(plan, goals)) {
    const auto binds = [&](size_t goal) {
      return undivided.contains(goal) || may_affect_members(plan.decisions[goal]);
    };
    if (group.size() == 1 || std::ranges::none_of(group, binds)) continue;
    for (const size_t goal : group) bound[goal] = group;
  }
  return bound;
}

}  // namespace

Budget::Budget(const Session& session, Plan& plan, RunHistory& history)
    : session_(session), plan_(plan), history_(history) {
  const auto bytes = session.state().load(kLeastTimesFile);
  for (auto in = Decoder::open(kLeastTimesFormat, *bytes); in && in->more() && in->ok();) {
    const Digest name = in->digest();
    least_times_[name] = in->number();
  }
  if (least_times_.size() > kMostLeastTimes) least_times_.clear();
}

double Budget::seconds_left() const { return session_.request.deadline - units::steady_seconds(); }

Digest Budget::name_in_memory(size_t goal, std::string_view file) const {
  // With the key, since an edit may have mended a hang.
  const auto& fingerprint = plan_.decisions[goal].fingerprint;
  return Hasher()
      .field(plan_.title_of(goal))
      .field(fingerprint ? fingerprint->key.raw() : "")
      .field(file)
      .finish();
}

void Budget::meet(const std::vector<size_t>& goals) {
  std::vector<size_t> unknown = goals;
  std::erase_if(unknown, [&](size_t goal) { return goals_.contains(goal); });
  auto pasts = history_.with_tests(unknown);
  for (size_t at = 0; at < unknown.size(); ++at) {
    const Decision& decision = plan_.decisions[unknown[at]];
    Goal& goal = goals_[unknown[at]];
    goal.past = std::move(pasts[at]);
    goal.whole = {decision.expected_seconds,
                  decision.result.quarantined
                      ? 0
                      : failure_chance(goal.past, chance_by_nearness(decision.reason))};
    if (!goal.whole.seconds && !goal.past.empty()) goal.whole.seconds = goal.past.front().seconds;
    if (decision.result.quarantined) continue;
    goal.files = prospects_of_files(session_, plan_, unknown[at], goal.past);
    goal.needs_whole_run = goal.files.empty() || !decision.units->keeps_parts;
  }
}

double Budget::cost_of(size_t goal, std::string_view file, const Prospect& prospect) const {
  const auto least = least_times_.find(name_in_memory(goal, file));
  return std::max(
      prospect.seconds.value_or(kShareOfUntimed * session_.request.budget.value_or(0)) +
          (file.empty() ? 0 : kSecondsToLoadFile),
      least == least_times_.end() ? 0 : static_cast<double>(least->second) / kMillisecondsInSecond);
}

std::vector<size_t> Budget::choose(const std::vector<size_t>& goals,
                                   const std::set<size_t>& undivided) {
  meet(goals);
  const double left = seconds_left();
  const double scale =
      slices_expected_ > 0 ? slices_took_ / slices_expected_ : scale_of_last_runs(plan_, goals);
  for (const size_t at : goals) plan_.decisions[at].slice.clear();
  const auto bound = bound_members(plan_, goals, undivided);
  std::vector<schedule::Piece> pieces;
  // By piece: its goal, and its file unless it is the whole goal.
  std::vector<std::pair<size_t, const RepoPath*>> owners;
  for (const size_t at : goals) {
    Goal& goal = goals_.at(at);
    goal.expected_of_slice = 0;
    const double whole = cost_of(at, "", goal.whole);
    if (const auto members = bound.find(at); members != bound.end()) {
      if (at != members->second.front()) continue;
      schedule::Piece& all = pieces.emplace_back();
      for (const size_t member : members->second) {
        all.seconds += cost_of(member, "", goals_.at(member).whole);
        all.chance += (1 - all.chance) * goals_.at(member).whole.chance;
      }
      owners.emplace_back(at, nullptr);
      continue;
    }
    if (goal.files.empty() || undivided.contains(at) || (goal.needs_whole_run && whole <= left)) {
      // After its slices, the last attempt is little more than the runner's start.
      const bool is_last = !goal.needs_whole_run && !goal.files_run.empty() && goal.files.empty();
      pieces.push_back({is_last ? 0 : whole, is_last ? 0 : goal.whole.chance,
                        can_join_batches(plan_.project_of(at))});
      owners.emplace_back(at, nullptr);
      continue;
    }
    for (const auto& [file, prospect] : goal.files) {
      pieces.push_back({scale * cost_of(at, file, prospect), prospect.chance, true});
      owners.emplace_back(at, &file);
    }
  }
  const double share = slices_expected_ > 0 ? kShareOfLaterRound : kShareOfFirstRound;
  std::vector<size_t> chosen;
  for (const size_t piece : schedule::next_round(pieces, left, share * left)) {
    const auto [at, file] = owners[piece];
    std::vector<RepoPath>& slice = plan_.decisions[at].slice;
    if (bound.contains(at)) {
      std::ranges::copy(bound.at(at), std::back_inserter(chosen));
    } else if (slice.empty()) {
      chosen.push_back(at);
    }
    log::debug("the budget takes " + (file == nullptr ? "the " + plan_.title_of(at) : *file));
    if (file == nullptr) continue;
    slice.push_back(*file);
    goals_.at(at).expected_of_slice += pieces[piece].seconds / scale;
  }
  for (const size_t at : chosen) {
    std::vector<RepoPath>& slice = plan_.decisions[at].slice;
    const Goal& goal = goals_.at(at);
    if (!goal.needs_whole_run && slice.size() == goal.files.size()) slice.clear();
  }
  return chosen;
}

Budget::Round Budget::next_round(const std::vector<size_t>& open, std::set<size_t> undivided) {
  std::vector<size_t> goals;
  std::vector<size_t> kept;
  for (const size_t at : open) {
    const Decision& decision = plan_.decisions[at];
    undivided.insert(decision.producers.begin(), decision.producers.end());
    if (decision.result.status != Status::Run) {
      kept.push_back(at);
    } else if (plan_.actions[at].is_goal) {
      goals.push_back(at);
    }
  }
  const std::vector<size_t> chosen = choose(goals, undivided);
  ranks_.clear();
  for (const size_t at : chosen) ranks_.emplace(at, ranks_.size());
  if (chosen.size() == goals.size()) return {open};
  kept.insert(kept.end(), chosen.begin(), chosen.end());
  const std::vector<size_t> order = in_running_order(plan_.decisions, kept);
  const std::set<size_t> needed(order.begin(), order.end());
  Round round;
  for (const size_t at : open) {
    if (needed.contains(at)) {
      round.actions.push_back(at);
    } else if (plan_.actions[at].is_goal) {
      round.postponed.push_back(at);
    }
  }
  return round;
}

size_t Budget::rank_of(const std::vector<size_t>& goals) const {
  size_t best = ranks_.size();
  for (const size_t goal : goals) {
    if (const auto rank = ranks_.find(goal); rank != ranks_.end())
      best = std::min(best, rank->second);
  }
  return best;
}

// Without this, the next run would start with the same piece, and be cut off again.
void Budget::note_cut(size_t goal, const Result& result) {
  std::vector<RepoPath> files = plan_.decisions[goal].slice;
  const Goal& own = goals_.at(goal);
  const auto note = [&](std::string_view file, double seconds) {
    std::uint64_t& least = least_times_[name_in_memory(goal, file)];
    least = std::max(least, static_cast<std::uint64_t>(seconds * kMillisecondsInSecond));
  };
  if (files.empty()) {
    // It is known to take longer than it was given, by some part.
    constexpr double kMargin = 1.25;
    note("", kMargin * result.seconds);
    for (const auto& [file, prospect] : own.files) files.push_back(file);
  }
  for (const auto& file : files) note(file, result.seconds / static_cast<double>(files.size()));
}

void Budget::note_attempt(size_t goal, Attempt& attempt) {
  const auto known = goals_.find(goal);
  if (known == goals_.end()) return;
  Goal& own = known->second;
  Result& result = attempt.result;
  const std::vector<RepoPath>& slice = plan_.decisions[goal].slice;
  for (const auto& unit : result.units) {
    if (has_verdict(unit)) own.files_run.insert(unit.file);
  }
  if (result.status == Status::Cancelled) {
    if (!is_spent()) return;
    note_cut(goal, result);
    if (std::ranges::find(result.units, UnitResult::Verdict::Failed, &UnitResult::verdict) ==
        result.units.end())
      return;
    result.status = Status::Failed;
    result.exit_code = 1;
    result.add_note("cut off by --budget after a test had failed");
    return;
  }
  if (slice.empty()) {
    least_times_.erase(name_in_memory(goal, ""));
    for (const auto& [file, prospect] : own.files) least_times_.erase(name_in_memory(goal, file));
    own.files.clear();
    return;
  }
  slices_took_ += result.seconds;
  slices_expected_ += own.expected_of_slice;
  for (const auto& file : slice) {
    own.files.erase(file);
    own.files_run.insert(file);
    least_times_.erase(name_in_memory(goal, file));
  }
  // Its runner may have run other files too, as some do under coverage.
  std::erase_if(own.files, [&](const auto& each) { return own.files_run.contains(each.first); });
  if (is_failure(result.status)) return;
  own.sliced.seconds += result.seconds;
  std::ranges::copy_if(result.units, std::back_inserter(own.sliced.units), has_verdict);
  std::ranges::copy(result.cases, std::back_inserter(own.sliced.cases));
}

Result Budget::with_slices(size_t goal, Result result) const {
  const auto known = goals_.find(goal);
  if (known == goals_.end() || known->second.sliced.units.empty()) return result;
  const Result& sliced = known->second.sliced;
  const std::string tally = tally_of(result.units);
  std::map<std::string, UnitResult> units;
  for (const auto& unit : sliced.units) units[unit.name] = unit;
  for (auto& unit : result.units) {
    if (has_verdict(unit) || !units.contains(unit.name)) units[unit.name] = unit;
  }
  result.units.clear();
  for (auto& [name, unit] : units) result.units.push_back(std::move(unit));
  result.note = text::replace_all(result.note, tally, tally_of(result.units));
  result.seconds += sliced.seconds;
  if (!known->second.needs_whole_run)
    result.cases.insert(result.cases.begin(), sliced.cases.begin(), sliced.cases.end());
  return result;
}

void Budget::close(Outcome& outcome) {
  Encoder out(kLeastTimesFormat);
  for (const auto& [name, least] : least_times_) out.digest(name).number(least);
  session_.state().save(kLeastTimesFile, std::move(out).seal());
  const auto is_cut = [](const Result& result) { return result.status == Status::Cancelled; };
  if (!is_spent() || std::ranges::none_of(outcome.results, is_cut)) return;

  SpentBudget& spent =
      outcome.spent_budget.emplace(SpentBudget{session_.request.budget.value_or(0)});
  for (const auto& [at, goal] : goals_) {
    Result& result = outcome.results[at];
    if (is_cut(result)) {
      result.add_note("the budget was spent");
      for (const auto& [file, prospect] : goal.files) spent.files_left[at].push_back(file);
    }
    for (const auto& past : goal.past) {
      if (!is_failure(past.status)) continue;
      bool has_files = false;
      bool had_to_run = false;
      bool has_run = false;
      for (const auto& test : past.failed) {
        if (test.kind != "unit") continue;
        const RepoPath file = file_of_unit(test.name);
        has_files = true;
        has_run |= goal.files_run.contains(file);
        had_to_run |= goal.files.contains(file);
      }
      // It lies in files that no change has reached.
      if (is_cut(result) && has_files && !has_run && !had_to_run && !goal.needs_whole_run) continue;
      ++spent.past_failures;
      spent.caught_failures += has_run || !is_cut(result) ? 1 : 0;
    }
  }
}

}  // namespace testwake::engine
