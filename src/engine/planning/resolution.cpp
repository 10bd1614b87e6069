#include "resolution.hpp"

#include <fmt/format.h>

#include "action_graph.hpp"
#include "shared_reports.hpp"

namespace testwake::engine {
namespace {

using policy::Producers;

void add_fingerprints(const Session& session, Fingerprinter& fingerprinter,
                      const std::vector<size_t>& actions, Plan& plan) {
  // With nothing to look up and nothing to store, keys would only take time.
  if (!session.cache ||
      (session.purpose != Purpose::Run && !session.shared && !session.cache->exists())) {
    return;
  }
  std::vector<size_t> keyed;
  for (const size_t at : actions) {
    const Action& action = plan.actions[at];
    if (action.cacheable && !action.commands.empty() && !plan.decisions[at].fingerprint)
      keyed.push_back(at);
  }
  auto fingerprints = fingerprinter.of(plan.actions, keyed);
  for (size_t at = 0; at < keyed.size(); ++at)
    plan.decisions[keyed[at]].fingerprint = std::move(fingerprints[at]);
}

// Gives each producer that is not yet selected the reason. `order` has producers first.
void select_producers(const std::vector<size_t>& order, Plan& plan) {
  for (auto at = order.rbegin(); at != order.rend(); ++at) {
    const Decision& decision = plan.decisions[*at];
    const bool is_joint = plan.actions[*at].commands.empty();
    for (const size_t producer : decision.producers) {
      Decision& needed = plan.decisions[producer];
      if (needed.selected && needed.result.status != Status::OtherShard) continue;
      needed.selected = true;
      needed.reason = is_joint ? decision.reason
                               : Reason::stated(fmt::format("the {} needs it", plan.title_of(*at)));
    }
  }
}

class Resolver {
 public:
  Resolver(const Session& session, Fingerprinter& fingerprinter, const std::vector<bool>& is_stale,
           Plan& plan)
      : session_(session),
        fingerprinter_(fingerprinter),
        is_stale_(is_stale),
        plan_(plan),
        lookup_(session, fingerprinter, plan),
        standings_(plan.actions.size()) {}

  void run() && {
    for (size_t at = 0; at < plan_.goals; ++at) {
      if (plan_.decisions[at].result.status == Status::Run) goals_.push_back(at);
    }
    const std::vector<size_t> order = in_running_order(plan_.decisions, goals_);
    std::map<size_t, Decision> as_selected;
    for (const size_t at : order) {
      if (at >= plan_.goals || plan_.decisions[at].result.status != Status::Run ||
          plan_.decisions[at].in_doubt) {
        as_selected.emplace(at, plan_.decisions[at]);
      }
    }
    add_fingerprints(session_, fingerprinter_, order, plan_);
    lookup_.read_ahead(order);
    if (lookup_.fetch(ask_about(order))) ask_about(order);
    settle(order, as_selected);
    lookup_.finish();
    settle_shared_reports(plan_);
  }

 private:
  // Returns the questions that no record has answered.
  std::vector<Question> ask_about(const std::vector<size_t>& order) {
    std::vector<Question> open;
    for (const size_t at : order) {
      const Decision& decision = plan_.decisions[at];
      Question question = question_about(plan_, at, standings_);
      if (plan_.actions[at].commands.empty()) {
        standings_[at] = standing_after(plan_, question, nullptr);
        continue;
      }
      if (!decision.result.cached && !ask(question)) {
        open.push_back(question);
      } else if (!is_failure(decision.result.status)) {
        standings_[at] = standing_after(plan_, question, decision.outputs.get());
        if (decision.needs_restore)
          standings_[at].state = std::min(standings_[at].state, Producers::Restoring);
      }
    }
    return open;
  }

  bool ask(Question& question) {
    const Decision& decision = plan_.decisions[question.action];
    question.learned_are_stale = std::any_of(decision.learned.begin(), decision.learned.end(),
                                             [&](size_t build) { return is_stale_[build]; });
    lookup_.ask(question);
    return decision.result.cached;
  }

  // A producer is needed by what has to run, and by a build that was asked for. For any other
  // replayed goal it is optional, and for a goal that is no longer in doubt it is of no use.
  void settle(const std::vector<size_t>& order, std::map<size_t, Decision>& as_selected) {
    std::vector<size_t> demanding;
    std::vector<size_t> kept;
    for (const size_t at : goals_) {
      const Decision& decision = plan_.decisions[at];
      if (decision.cleared) continue;
      kept.push_back(at);
      if (!decision.result.cached || plan_.actions[at].is_build()) demanding.push_back(at);
    }
    std::vector<bool> is_needed(plan_.actions.size());
    std::vector<bool> is_wanted(plan_.actions.size());
    const std::vector<size_t> needed = in_running_order(plan_.decisions, demanding);
    const std::vector<size_t> wanted = in_running_order(plan_.decisions, kept);
    for (const size_t at : needed) is_needed[at] = true;
    for (const size_t at : wanted) is_wanted[at] = true;
    for (const size_t at : kept) is_needed[at] = true;
    select_producers(needed, plan_);
    select_producers(wanted, plan_);
    for (const size_t at : order) {
      Decision& decision = plan_.decisions[at];
      const bool was_cleared = std::exchange(decision.cleared, false);
      if (plan_.actions[at].commands.empty()) {
        decision = as_selected.at(at);
      } else if (is_needed[at]) {
        decision.in_doubt &= !was_cleared && !is_producer_of_any(at, needed);
      } else if (is_wanted[at] && decision.needs_restore) {
        decision.optional = true;
      } else {
        decision = as_selected.at(at);
        if (was_cleared) decision = {.producers = decision.producers, .learned = decision.learned};
      }
    }
  }

  // Whatever ends its own doubt, the others need its outputs.
  bool is_producer_of_any(size_t action, const std::vector<size_t>& others) const {
    return plan_.decisions[action].in_doubt && !plan_.actions[action].is_test() &&
           std::any_of(others.begin(), others.end(), [&](size_t other) {
             return contains(plan_.decisions[other].producers, action);
           });
  }

  const Session& session_;
  Fingerprinter& fingerprinter_;
  const std::vector<bool>& is_stale_;
  Plan& plan_;
  Lookup lookup_;
  std::vector<size_t> goals_;
  std::vector<Standing> standings_;
};

}  // namespace

void resolve(const Session& session, Fingerprinter& fingerprinter,
             const std::vector<bool>& is_stale, Plan& plan) {
  Resolver(session, fingerprinter, is_stale, plan).run();
}

void require(const Session& session, Fingerprinter& fingerprinter,
             const std::vector<size_t>& actions, const std::vector<bool>& is_finished, Plan& plan) {
  std::vector<size_t> order = in_running_order(plan.decisions, actions);
  std::erase_if(order, [&](size_t at) { return is_finished[at]; });
  add_fingerprints(session, fingerprinter, order, plan);
  select_producers(order, plan);
  for (const size_t at : order) {
    Decision& decision = plan.decisions[at];
    if (plan.actions[at].commands.empty()) {
      decision.selected = false;
      continue;
    }
    decision.result = {.status = Status::Run};
    decision.waits = true;
    decision.optional = false;
    decision.in_doubt &= plan.actions[at].is_test();
  }
}

}  // namespace testwake::engine
