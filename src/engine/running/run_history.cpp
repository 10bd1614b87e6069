#include "run_history.hpp"

#include <array>
#include <cmath>
#include <set>

#include "../lookup/keys.hpp"
#include "../lookup/read_states.hpp"
#include "prospects.hpp"
#include "testwake/git/identity.hpp"

namespace testwake::engine {
namespace {

void add_test_names(const Result& result,
                    const std::function<std::string(std::string)>& hide_secrets, PastResult& past) {
  constexpr size_t kLongestName = 300;
  constexpr size_t kMostFailed = 200;
  constexpr size_t kMostPassed = 20'000;
  const auto add = [&](const char* kind, const std::string& name, bool failed, bool passed) {
    // Where the project has passed, so has every test.
    passed &= is_failure(result.status) && past.passed.size() < kMostPassed;
    failed &= past.failed.size() < kMostFailed;
    if (!failed && !passed) return;
    const TestName test{kind, hide_secrets(name).substr(0, kLongestName)};
    if (failed) past.failed.push_back(test);
    if (passed) past.passed.push_back(test.tag());
  };
  for (const auto& unit : result.units) {
    if (unit.reusing == Reusing::Reused) continue;
    add("unit", unit.name,
        unit.verdict == UnitResult::Verdict::Failed || (unit.failed_earlier && result.attempts > 1),
        unit.verdict == UnitResult::Verdict::Passed);
  }
  const auto name_of_case = [](const TestCase& test) {
    return test.group.empty() ? test.name : test.group + ' ' + test.name;
  };
  // Two cases of one name, of which one fails, are not one that does both.
  std::set<std::string> failed_now;
  for (const auto& test : result.cases) {
    if (test.verdict == TestCase::Verdict::Failed) failed_now.insert(name_of_case(test));
  }
  for (const auto& name : failed_now) add("case", name, true, false);
  for (const auto& test : result.retried_cases) add("case", name_of_case(test), true, false);
  for (const auto& test : result.cases) {
    const std::string name = name_of_case(test);
    add("case", name, false,
        test.verdict == TestCase::Verdict::Passed && !failed_now.contains(name));
  }
  sort_unique(past.passed);
}

std::string name_in_history(const Plan& plan, size_t goal) {
  const Action& action = plan.actions[goal];
  return plan.project_of(goal).name + (action.is_test() ? "" : '#' + action.task);
}

}  // namespace

std::optional<cache::History> history_of(const Session& session) {
  const std::string folder =
      cache::store_folder(session.environment, session.request.working_folder);
  if (folder.empty()) return std::nullopt;
  const git::Checkout& checkout = session.place.checkout;
  const std::string repository =
      checkout.repository ? git::identity_of(*checkout.repository) : checkout.top;
  return cache::History(folder, Hasher().field(repository).field(checkout.prefix).finish());
}

RunHistory::RunHistory(const Session& session, const Plan& plan)
    : session_(session),
      plan_(plan),
      history_(session.cache ? history_of(session) : std::nullopt) {}

std::vector<PastResults> RunHistory::with_tests(const std::vector<size_t>& goals) {
  Strings names;
  names.reserve(goals.size());
  for (const size_t goal : goals) names.push_back(name_in_history(plan_, goal));
  return history_ ? history_->read(names, cache::History::Detail::WithTests)
                  : std::vector<PastResults>(names.size());
}

std::vector<size_t> RunHistory::start_order(const std::vector<std::vector<size_t>>& groups,
                                            const std::vector<bool>& may_wait) {
  const Request& request = session_.request;
  Strings names;
  for (const auto& group : groups) {
    for (const size_t goal : group) names.push_back(name_in_history(plan_, goal));
  }
  const auto pasts = history_ && groups.size() > 1 && !request.longest_first
                         ? history_->read(names, cache::History::Detail::Outcomes)
                         : std::vector<PastResults>(names.size());
  std::vector<schedule::Estimate> estimates;
  auto past = pasts.begin();
  for (const auto& group : groups) {
    schedule::Estimate all{.seconds = 0, .may_wait = may_wait[estimates.size()]};
    for (const size_t goal : group) {
      const Decision& decision = plan_.decisions[goal];
      auto seconds = decision.expected_seconds;
      if (!seconds && !past->empty()) seconds = past->front().seconds;
      all.seconds = all.seconds && seconds ? std::optional(*all.seconds + *seconds) : std::nullopt;
      if (!decision.result.quarantined)
        all.chance += (1 - all.chance) * failure_chance(*past, chance_by_nearness(decision.reason));
      ++past;
    }
    estimates.push_back(all);
  }
  return schedule::start_order(estimates, request.jobs,
                               request.longest_first ? schedule::Aim::ShortestRun
                               : request.bail > 0    ? schedule::Aim::FirstFailure
                                                     : schedule::Aim::Both);
}

// The cache stores a run only if it was whole and its inputs stayed unchanged, and it then knows
// what else was read. A crash or a timeout is never stored, and is taken to read what the last run
// did.
std::string RunHistory::key_of(size_t goal, const Result& result,
                               Fingerprinter& fingerprinter) const {
  constexpr int kKilledCode = 128;
  constexpr double kStoredPrecisionSeconds = 0.001;
  const Project& own = plan_.project_of(goal);
  const Decision& decision = plan_.decisions[goal];
  if (!decision.fingerprint || !session_.cache) return "";
  cache::LastRun last = session_.cache->last_run(plan_.id_of(goal)).value_or(cache::LastRun());
  const bool was_stored = last.parts == decision.fingerprint->parts &&
                          std::abs(last.seconds - result.seconds) <= kStoredPrecisionSeconds;
  if (!was_stored) {
    const bool was_cut_short = result.status == Status::Timeout || result.exit_code > kKilledCode;
    if (!was_cut_short) return "";
    ReadSet reads;
    for (const auto& seen : last.reads) reads.push_back(seen.read);
    try {
      last.reads = ReadStates(session_, fingerprinter).of(own, reads);
    } catch (const Error&) {
      return "";
    }
  }
  // These differ between runs on the same inputs: a failure starts fewer programs, for one.
  std::erase_if(last.reads, [](const SeenRead& seen) {
    return seen.read.kind == Read::Kind::Output ||
           (!seen.read.is_in_repository() && seen.read.kind != Read::Kind::Git);
  });
  // A timeout under one limit and a pass under another is no flake.
  const auto limit = session_.request.timeout ? session_.request.timeout : own.timeout;
  return Hasher()
      .field(key_with_reads(Basis::Inputs, *decision.fingerprint, last.reads).raw())
      .field(decision.fingerprint->installed.raw())
      .field(std::to_string(limit.value_or(0)))
      .finish()
      .hex()
      .substr(0, 16);
}

void RunHistory::record(const Outcome& outcome, Fingerprinter& fingerprinter,
                        const std::function<std::string(std::string)>& hide_secrets) {
  if (!history_) return;
  const std::int64_t now = wall_clock_ns() / 1'000'000'000;
  std::map<std::string, PastResult> results;
  for (size_t at = 0; at < outcome.results.size(); ++at) {
    const Result& result = outcome.results[at];
    const std::array verdicts{Status::Passed, Status::Flaky, Status::Failed, Status::Timeout};
    if (result.cached || !contains(verdicts, result.status)) continue;
    PastResult past{result.status, result.seconds, now, key_of(at, result, fingerprinter)};
    if (result.status != Status::Passed) add_test_names(result, hide_secrets, past);
    results.emplace(name_in_history(plan_, at), std::move(past));
  }
  if (!results.empty()) history_->add(results);
}

}  // namespace testwake::engine
