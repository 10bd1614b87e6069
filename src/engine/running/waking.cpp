#include "waking.hpp"

#include <fmt/format.h>

#include "../lookup/unit_judge.hpp"
#include "test_running.hpp"

namespace testwake::engine {
namespace {

bool has_clean_pass(const Ended& ended) {
  const Status status = ended.attempt.result.status;
  return status == Status::Passed || status == Status::NoTests;
}

bool reuses_in_process(const Ended& ended) { return ended.run.units && ended.run.units->reuses; }

}  // namespace

// With reuse off, selection goes by declared inputs alone.
bool Waking::takes_part(size_t action) const {
  return session_.cache && action < plan_.goals && plan_.actions[action].is_test() &&
         plan_.project_of(action).tracing.reuse != Reuse::Off;
}

bool Waking::may_wake(size_t action) const {
  const Request& request = session_.request;
  return request.only_tests.empty() && !plan_.actions[action].is_left_out &&
         (plan_.decisions[action].selected || !request.names_projects());
}

bool Waking::is_skipped(size_t action) const {
  const Decision& decision = plan_.decisions[action];
  return !decision.selected || (decision.result.cached && !is_failure(decision.result.status));
}

// The second time, nothing is reused, so a chain of wakings comes to an end.
void Waking::wake(size_t action, const Woken& woken) {
  Woken& known = woken_.try_emplace(action, woken).first->second;
  known.must_run |= woken.must_run || woken_before_.contains(action);
}

Waking::Recorded Waking::recorded_by(const std::vector<size_t>& actions) const {
  Recorded newest;
  for (const size_t action : actions) {
    const Decision& decision = plan_.decisions[action];
    if (!decision.fingerprint) continue;
    const Digest action_id = unit_action_id(plan_.project_of(action), *decision.fingerprint);
    ProcessRecord record =
        decision.units
            ? decision.units->process
            : find_unit_records(session_, fingerprinter_.lists(), {action_id}).front().process;
    if (record.stored_ns >= newest.record.stored_ns) newest = {action_id, std::move(record)};
  }
  return newest;
}

// The innermost. A project that is alone in its process owns all of it.
std::optional<size_t> Waking::owner_of(const RepoPath& place,
                                       const std::vector<size_t>& members) const {
  if (members.size() == 1) return members.front();
  std::optional<size_t> owner;
  for (const size_t member : members) {
    const RepoPath& folder = plan_.project_of(member).path;
    if (path::within(place, folder) &&
        (!owner || folder.size() > plan_.project_of(*owner).path.size()))
      owner = member;
  }
  return owner;
}

void Waking::wake_companions() {
  std::vector<size_t> to_run;
  for (size_t action = 0; action < plan_.goals; ++action) {
    if (takes_part(action) && plan_.decisions[action].result.status == Status::Run &&
        can_join_batches(plan_.project_of(action)))
      to_run.push_back(action);
  }
  for (const auto& group : group_into_invocations(plan_, to_run)) {
    const auto settings = recorded_by(group).record.changes;
    const auto members = settings.empty() ? group : members_of_process(plan_, group.front());
    for (const auto& change : settings) {
      const auto maker = policy::runs_along(change) ? owner_of(change.by, members) : std::nullopt;
      if (maker && is_skipped(*maker) && may_wake(*maker)) {
        wake(*maker, {fmt::format("it leaves a setting in the process that it shares with {}",
                                  plan_.name_of(group.front())),
                      true});
      }
    }
  }
}

std::vector<ProcessReport> Waking::news_in(const Invocation& invocation,
                                           const std::vector<Ended>& endings,
                                           const std::vector<size_t>& members) const {
  const Recorded recorded = recorded_by(invocation.actions());
  std::vector<ProcessReport> news;
  std::vector<ProcessChange> seen;
  for (const auto& report : invocation.units()->process_changes()) {
    seen.push_back(recorded_change(recorded.action_id, report));
    if (policy::is_new(seen.back(), recorded.record.changes)) news.push_back(report);
  }
  for (const auto& change : recorded.record.changes) {
    const auto maker = owner_of(change.by, members);
    const auto has_run_it = [&](const Ended& ended) {
      const auto& units = ended.attempt.result.units;
      const auto is_it = [&](const UnitResult& unit) {
        return unit.file == change.by && unit.reusing != Reusing::Reused &&
               !unit.is_left_to_others();
      };
      return ended.action == maker && ended.run.units &&
             ((!reuses_in_process(ended) && !ended.run.units->leaves_some_out) ||
              std::any_of(units.begin(), units.end(), is_it) ||
              !files::stamp(path::join(session_.place.root, change.by)));
    };
    if (policy::has_gone(change, std::any_of(endings.begin(), endings.end(), has_run_it), seen))
      news.push_back({.what = "one of its settings", .by = change.by, .is_setting = true});
  }
  // A setting says more to a reader than what may be a cache.
  std::stable_partition(news.begin(), news.end(), std::mem_fn(&ProcessReport::is_setting));
  return news;
}

void Waking::distrust_maker(const RepoPath& maker, const std::vector<size_t>& members,
                            std::vector<Ended>& endings) const {
  const auto owner = owner_of(maker, members);
  for (Ended& ended : endings) {
    if (owner.value_or(ended.action) != ended.action) continue;
    if (has_clean_pass(ended)) ended.attempt.add_flaw(Flaw::OthersFault);
    if (!ended.run.units) continue;
    UnitEvidence units = *ended.run.units;
    const bool is_test_file = std::ranges::any_of(
        ended.attempt.result.units, [&](const UnitResult& unit) { return unit.file == maker; });
    // What a set-up file leaves may come from any unit's use of it.
    std::erase_if(units.passes,
                  [&](const auto& pass) { return !is_test_file || pass.first.file == maker; });
    ended.run.units = std::make_shared<const UnitEvidence>(std::move(units));
  }
}

void Waking::review_process(const Invocation& invocation, std::vector<Ended>& endings) {
  if (invocation.units() == nullptr || !invocation.units()->shares_process()) return;
  const std::vector<size_t>& ran = invocation.actions();
  const std::vector<size_t> members = members_of_process(plan_, ran.front());
  std::vector<ProcessReport> news = news_in(invocation, endings, members);
  std::vector<ProcessReport> changes = invocation.units()->process_changes();
  for (const size_t action : ran) {
    for (auto& report : std::exchange(unconfirmed_changes_[action], {})) {
      // A cache that a part of the suite has filled must not be new when that part runs again.
      if (!report.is_setting) changes.push_back(report);
      news.push_back(std::move(report));
    }
  }
  std::vector<size_t> together;
  std::ranges::copy_if(members, std::back_inserter(together), [&](size_t member) {
    // --budget may have put a member in another round.
    const bool is_apart =
        session_.request.budget && plan_.decisions[member].result.status == Status::Run;
    return contains(ran, member) || is_skipped(member) || is_apart;
  });
  const bool is_slice = std::ranges::any_of(
      ran, [&](size_t action) { return !plan_.decisions[action].slice.empty(); });
  const policy::Sequel sequel = policy::sequel_of(
      {.passed = std::all_of(endings.begin(), endings.end(), has_clean_pass),
       .changed_in_a_new_way = !news.empty(),
       .left_some_out = is_slice || together.size() > ran.size() ||
                        !session_.request.only_tests.empty() ||
                        std::any_of(endings.begin(), endings.end(), reuses_in_process),
       .may_run_the_rest =
           !is_slice && std::all_of(together.begin(), together.end(),
                                    [&](size_t member) { return may_wake(member); })});
  if (sequel == policy::Sequel::RecordChanges) {
    for (Ended& ended : endings) ended.process_changes = changes;
  } else if (sequel == policy::Sequel::RunAllTogether) {
    const std::string reason = fmt::format("{} left {} changed in the process that tests share",
                                           path::display(news.front().by), news.front().what);
    for (const size_t member : together) wake(member, {reason, true});
    for (const size_t action : ran) waits_for_[action].insert(together.begin(), together.end());
    unconfirmed_changes_[ran.front()] = std::move(news);
  } else if (sequel == policy::Sequel::DistrustMakers) {
    std::set<RepoPath> makers;
    for (const auto& report : news) makers.insert(report.by);
    for (const auto& maker : makers) distrust_maker(maker, members, endings);
    // A member may well pass on the same inputs once another is mended.
    for (Ended& ended : endings) {
      const auto is_another = [&](const RepoPath& maker) {
        return owner_of(maker, members) != ended.action;
      };
      if (!has_clean_pass(ended) && std::ranges::any_of(makers, is_another))
        ended.attempt.add_flaw(Flaw::OthersFault);
    }
  }
}

// A record may be wider than the truth, so the unit that was chosen to load a file may not do so.
void Waking::review_loads(const Invocation& invocation, const std::vector<Ended>& endings) {
  for (const Ended& ended : endings) {
    if (!reuses_in_process(ended) || ended.run.units->leaves_some_out) continue;
    const RepoPath file = invocation.units()->unloaded_file(ended.action);
    if (file.empty()) continue;
    wake(ended.action, {file + " changed, and no unit that ran has loaded it", true});
    waits_for_[ended.action].insert(ended.action);
  }
}

void Waking::review_files(const Invocation& invocation) {
  const std::vector<size_t>& ran = invocation.actions();
  for (const auto& reader :
       left_files_.readers_after(*invocation.trace(), invocation.written_back())) {
    if (!may_wake(reader.action)) {
      unconfirmed_.insert(ran.begin(), ran.end());
      continue;
    }
    const bool is_own = contains(ran, reader.action);
    wake(reader.action,
         {fmt::format("{} {} {}, which {} reads or looks for",
                      is_own ? "one test" : "the tests of " + plan_.name_of(ran.front()),
                      reader.was_removed ? "removed" : "left", reader.file,
                      is_own ? "a reused one" : "it"),
          reader.is_hidden_from_lookup});
    for (const size_t action : ran) waits_for_[action].insert(reader.action);
  }
}

void Waking::begin_round() {
  if (session_.cache) left_files_.remember_lists();
}

void Waking::end_round() {
  const std::vector<size_t> ran = std::exchange(ran_in_round_, {});
  if (ran.empty()) return;
  for (const auto& reader : left_files_.readers_of_changed_lists()) {
    if (!may_wake(reader.action)) continue;
    wake(reader.action, {fmt::format("this run changed {}, which it reads", reader.file)});
    for (const size_t action : ran) waits_for_[action].insert(reader.action);
  }
}

void Waking::review(const Invocation& invocation, std::vector<Ended>& endings) {
  if (!takes_part(invocation.actions().front())) return;
  std::ranges::copy(invocation.actions(), std::back_inserter(ran_in_round_));
  review_process(invocation, endings);
  review_loads(invocation, endings);
  review_files(invocation);
  for (Ended& ended : endings)
    ended.is_held = waits_for_.contains(ended.action) || unconfirmed_.contains(ended.action);
}

std::map<size_t, Woken> Waking::take_woken(const Outcome& outcome) {
  auto woken = std::exchange(woken_, {});
  std::erase_if(woken, [&](const auto& each) {
    const Status status = outcome.results[each.first].status;
    return is_failure(status) || status == Status::Cancelled;
  });
  for (const auto& [action, why] : woken) woken_before_.insert(action);
  return woken;
}

std::vector<size_t> Waking::distrusted(const Outcome& outcome) const {
  std::vector<size_t> actions(unconfirmed_.begin(), unconfirmed_.end());
  const auto has_passed = [&](size_t action) {
    const Status status = outcome.results[action].status;
    return status == Status::Passed || status == Status::NoTests;
  };
  for (const auto& [action, woken] : waits_for_) {
    if (!std::all_of(woken.begin(), woken.end(), has_passed)) actions.push_back(action);
  }
  return actions;
}

}  // namespace testwake::engine
