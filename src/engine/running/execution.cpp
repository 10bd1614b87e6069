// A run goes in rounds. An action whose attempt shows that it needs a build, or whose outputs
// cannot be restored, is postponed to the next round, with all that comes after it. So is a test
// that another has woken, and what --budget puts off. Most runs have one round.
#include "testwake/engine/execution.hpp"

#include <fmt/format.h>

#include <limits>
#include <map>

#include "../planning/action_graph.hpp"
#include "../planning/resolution.hpp"
#include "budget.hpp"
#include "invocation.hpp"
#include "lock_scope.hpp"
#include "progress.hpp"
#include "run_history.hpp"
#include "test_running.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/schedule/jobs.hpp"
#include "waking.hpp"

namespace testwake::engine {
namespace {

// Producers go first, since others wait for them.
constexpr double kProducerWeight = std::numeric_limits<double>::infinity();

bool has_files(const Decision& decision) {
  return decision.outputs && !decision.outputs->files.empty();
}

class Executor {
 public:
  Executor(Session& session, Fingerprinter& fingerprinter, Plan& plan, Observer& observer,
           process::Latch* cancel)
      : session_(session),
        fingerprinter_(fingerprinter),
        plan_(plan),
        observer_(observer),
        recorder_(session, fingerprinter, plan),
        cancel_(cancel != nullptr ? *cancel : own_cancel_.emplace()),
        progress_(session, plan, observer, cancel_),
        site_(session, fingerprinter, plan),
        finder_(session, plan),
        waking_(session, fingerprinter, plan) {}

  Outcome run() && {
    waking_.wake_companions();
    if (const auto companions = reopen_woken(); !companions.empty())
      require(session_, fingerprinter_, companions, progress_.finished(), plan_);
    std::vector<size_t> selected;
    for (size_t at = 0; at < plan_.decisions.size(); ++at) {
      if (plan_.decisions[at].selected) selected.push_back(at);
    }
    std::optional<process::SignalTrap> trap;
    for (auto open = finish_what_is_known(selected); !open.empty(); open = next_round()) {
      if (own_cancel_ && !trap) trap.emplace(cancel_);
      waking_.begin_round();
      run_round(session_.request.budget ? within_budget(open) : open);
      waking_.end_round();
      // The next round reuses the units that have passed in this one.
      if (budget_ && !waking_.has_woken()) recorder_.store_now();
    }
    trap.reset();
    Outcome& outcome = progress_.outcome();
    sort_unique(outcome.written);
    for (const size_t action : waking_.distrusted(outcome)) recorder_.drop(action);
    recorder_.close(outcome);
    if (history_) {
      history_->record(outcome, fingerprinter_,
                       [&](std::string name) { return recorder_.mask().hide(std::move(name)); });
    }
    if (budget_) budget_->close(outcome);
    outcome.signal = process::SignalTrap::caught();
    return std::move(outcome);
  }

 private:
  // What one job has to do, once its turn has come.
  struct Work {
    // Each with why it could not be restored; empty if it was.
    std::map<size_t, std::string> restores;
    std::unique_ptr<Invocation> invocation;
  };

  // Returns the actions that take a job, each after its producers.
  std::vector<size_t> finish_what_is_known(const std::vector<size_t>& selected) {
    std::vector<size_t> open;
    std::vector<bool> is_open(plan_.actions.size());
    for (const size_t at : in_running_order(plan_.decisions, selected)) {
      Decision& decision = plan_.decisions[at];
      const bool is_preceded = std::any_of(decision.producers.begin(), decision.producers.end(),
                                           [&](size_t producer) { return is_open[producer]; });
      const bool is_test = plan_.actions[at].is_test();
      // A producer may write the same files, so they are checked again after it.
      decision.needs_restore |= is_preceded && !is_test && has_files(decision);
      is_open[at] = decision.result.status == Status::Run || decision.needs_restore ||
                    (is_preceded && !is_test);
      if (is_open[at]) {
        open.push_back(at);
      } else {
        finish_as_decided(at);
      }
    }
    return open;
  }

  void finish_as_decided(size_t action) {
    const Decision& decision = plan_.decisions[action];
    if (!decision.selected) return progress_.pass_over(action);
    progress_.finish(action, decision.result, decision.outputs.get());
    if (plan_.actions[action].commands.empty()) progress_.pass_over(action);
  }

  std::vector<size_t> reopen_woken() {
    std::vector<size_t> actions;
    for (const auto& [action, woken] : waking_.take_woken(progress_.outcome())) {
      Decision& decision = plan_.decisions[action];
      decision.selected = true;
      decision.in_doubt = false;
      decision.reason = Reason::stated(woken.reason);
      if (woken.must_run) must_run_.insert(action);
      progress_.reopen(action);
      actions.push_back(action);
    }
    return actions;
  }

  std::vector<size_t> next_round() {
    for (const size_t action : reopen_woken()) postponed_.insert(action);
    std::vector<size_t> wanted(postponed_.begin(), postponed_.end());
    postponed_.clear();
    std::erase_if(wanted, [&](size_t at) { return !plan_.decisions[at].selected; });
    if (wanted.empty()) return {};
    require(session_, fingerprinter_, wanted, progress_.finished(), plan_);
    std::vector<size_t> open = in_running_order(plan_.decisions, wanted);
    std::erase_if(open, [&](size_t at) { return progress_.finished()[at]; });
    return open;
  }

  std::vector<size_t> within_budget(const std::vector<size_t>& open) {
    if (!history_) history_.emplace(session_, plan_);
    if (!budget_) budget_.emplace(session_, plan_, *history_);
    Budget::Round round = budget_->next_round(open, must_run_);
    if (budget_->is_spent()) cancel_.raise();
    // Each then has its turn, and is cancelled.
    if (cancel_.raised()) return open;
    postponed_.insert(round.postponed.begin(), round.postponed.end());
    return std::move(round.actions);
  }

  void run_round(const std::vector<size_t>& open) {
    const auto groups = group_into_invocations(plan_, open);
    std::map<size_t, size_t> job_of;
    for (size_t job = 0; job < groups.size(); ++job) {
      for (const size_t action : groups[job]) job_of[action] = job;
    }
    std::vector<schedule::Job> jobs;
    jobs.reserve(groups.size());
    for (const auto& group : groups) jobs.push_back(job_for(group, job_of));
    weigh(groups, jobs);
    schedule::run_jobs(jobs, session_.request.jobs, lock_scope(session_), cancel_, [&] {
      if (budget_ && budget_->is_spent()) cancel_.raise();
      observer_.waiting();
      recorder_.store_if_due([&] { return !waking_.is_due_at_end_of_round(); });
    });
  }

  void weigh(const std::vector<std::vector<size_t>>& groups, std::vector<schedule::Job>& jobs) {
    std::vector<size_t> places;
    std::vector<std::vector<size_t>> goals;
    std::vector<bool> may_wait;
    for (size_t job = 0; job < jobs.size(); ++job) {
      const size_t first = groups[job].front();
      if (!plan_.actions[first].is_goal || plan_.decisions[first].result.status != Status::Run)
        continue;
      places.push_back(job);
      goals.push_back(groups[job]);
      may_wait.push_back(!jobs[job].after.empty() || !jobs[job].locks.empty());
    }
    if (goals.empty()) return;
    if (budget_) {
      for (size_t at = 0; at < goals.size(); ++at)
        jobs[places[at]].weight = -static_cast<double>(budget_->rank_of(goals[at]));
      return;
    }
    if (!history_) history_.emplace(session_, plan_);
    double weight = 0;
    for (const size_t goal : history_->start_order(goals, may_wait))
      jobs[places[goal]].weight = --weight;
  }

  schedule::Job job_for(const std::vector<size_t>& actions,
                        const std::map<size_t, size_t>& job_of) {
    schedule::Job job{.weight = kProducerWeight};
    for (const size_t action : actions) {
      for (const size_t producer : plan_.decisions[action].producers) {
        if (const auto found = job_of.find(producer); found != job_of.end())
          job.after.push_back(found->second);
      }
      if (plan_.decisions[action].result.status != Status::Run) continue;
      for (const auto& lock : plan_.project_of(action).locks) job.locks.push_back(lock);
    }
    sort_unique(job.after);
    const auto work = std::make_shared<Work>();
    job.start = [this, work, &actions] { return start(actions, *work); };
    job.work = [this, work] {
      for (auto& [action, trouble] : work->restores) trouble = restore(action);
      if (work->invocation)
        work->invocation->run(*launcher_, session_.cache ? &site_.site() : nullptr, recorder_);
    };
    job.finish = [this, work] { conclude(std::exchange(*work, {})); };
    return job;
  }

  bool start(const std::vector<size_t>& actions, Work& work) {
    std::vector<size_t> ready;
    for (const size_t action : actions) {
      if (is_ready(action)) ready.push_back(action);
    }
    look_up_again(ready);
    std::vector<size_t> running;
    for (const size_t action : ready) {
      Decision& decision = plan_.decisions[action];
      if (std::exchange(decision.cleared, false)) {
        decision = {.producers = decision.producers, .learned = decision.learned};
        observer_.postponed(action);
      }
      if (decision.result.status == Status::Run) {
        running.push_back(action);
      } else if (!decision.needs_restore) {
        finish_replay(action);
      } else if (const std::string trouble = download(action); !trouble.empty()) {
        give_up_restore(action, trouble);
      } else {
        work.restores[action];
      }
    }
    if (running.empty()) return !work.restores.empty();
    if (!launcher_) launcher_.emplace(session_, cancel_);
    observer_.started(running);
    work.invocation = std::make_unique<Invocation>(
        session_, plan_, running, progress_.question_about(running.front()).producer_outputs);
    return true;
  }

  // Otherwise it is postponed, or has been given a result.
  bool is_ready(size_t action) {
    Decision& decision = plan_.decisions[action];
    const bool is_postponed =
        std::any_of(decision.producers.begin(), decision.producers.end(),
                    [&](size_t producer) { return postponed_.contains(producer); });
    const bool has_verdict = decision.result.status != Status::Run;
    if (has_verdict && plan_.actions[action].is_test()) return true;
    if (is_postponed) {
      if (decision.optional) decision = {.producers = decision.producers};
      postponed_.insert(action);
      return false;
    }
    if (has_verdict && !has_files(decision)) return true;
    const Question question = progress_.question_about(action);
    const policy::Facts facts{.producers = question.producers,
                              .learned_producers = question.learned_producers};
    if (policy::decide(facts, {}, {}).kind == policy::Verdict::Kind::Blocked) {
      block(action, progress_.failure_before(action));
      return false;
    }
    if (budget_ && budget_->is_spent()) cancel_.raise();
    if (!cancel_.raised()) return true;
    progress_.finish(action, with_slices(action, {.status = Status::Cancelled}));
    return false;
  }

  void block(size_t action, const std::string& failure) {
    const Result blocked{.status = Status::Blocked, .note = failure};
    // What the failed build read is what can mend it.
    Ended ended{action, {blocked}, {{plan_.actions[action].project}, new_trace(failure)}};
    progress_.add_producers(ended);
    recorder_.add(ended);
    progress_.finish(action, blocked);
  }

  void look_up_again(const std::vector<size_t>& actions) {
    std::vector<Question> questions;
    for (const size_t action : actions) {
      if (!plan_.decisions[action].waits) continue;
      Question& question = questions.emplace_back(progress_.question_about(action));
      question.must_run = must_run_.contains(action);
      if (const auto held = held_.find(action); held != held_.end()) question.held = &held->second;
    }
    if (questions.empty()) return;
    Lookup lookup(session_, fingerprinter_, plan_);
    const auto is_answered = [&](const Question& question) {
      lookup.ask(question);
      return plan_.decisions[question.action].result.status != Status::Run;
    };
    std::erase_if(questions, is_answered);
    if (lookup.fetch(questions)) std::erase_if(questions, is_answered);
    lookup.finish();
  }

  // These two give the cause if they fail.
  std::string download(size_t action) {
    const Decision& decision = plan_.decisions[action];
    try {
      if (decision.remote_hit)
        session_.shared->download(*decision.outputs, decision.remote_hit->pieces,
                                  *session_.outputs);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  std::string restore(size_t action) const {
    try {
      site_.restore(action, *plan_.decisions[action].outputs);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  void give_up_restore(size_t action, const std::string& trouble) {
    log::debug(fmt::format("the outputs of the {} cannot be restored: {}", plan_.title_of(action),
                           trouble));
    Decision& decision = plan_.decisions[action];
    if (decision.optional) decision = {.producers = decision.producers};
    must_run_.insert(action);
    postponed_.insert(action);
  }

  void finish_replay(size_t action) {
    const auto held = held_.extract(action);
    const Decision& decision = plan_.decisions[action];
    if (!held || decision.result.cached || !decision.selected) return finish_as_decided(action);
    progress_.finish(action, decision.result, held.mapped().outputs.get(), held.mapped().trace);
  }

  void conclude(Work work) {
    for (const auto& [action, trouble] : work.restores) {
      if (!trouble.empty()) {
        give_up_restore(action, trouble);
        continue;
      }
      for (const auto& file : plan_.decisions[action].outputs->files)
        progress_.outcome().written.push_back(file.path);
      finish_replay(action);
    }
    if (!work.invocation) return;
    Invocation& invocation = *work.invocation;
    recorder_.note_written_back(invocation.written_back());
    progress_.note_writes(*invocation.trace());
    if (!invocation.used_checkout_file().empty())
      progress_.outcome().used_checkout_file = invocation.used_checkout_file();
    std::vector<Ended> endings;
    endings.reserve(invocation.actions().size());
    for (const size_t action : invocation.actions()) {
      endings.push_back(invocation.take_ending(action, recorder_));
      // A runner that could not be given files has run them all.
      if (const auto& units = endings.back().run.units; !units || !units->leaves_some_out)
        plan_.decisions[action].slice.clear();
      if (budget_) budget_->note_attempt(action, endings.back().attempt);
      const auto& units = plan_.decisions[action].units;
      if (units && invocation.units() != nullptr && invocation.units()->could_narrow()) {
        progress_.outcome().seconds_not_isolated += units->seconds_not_isolated;
      }
    }
    waking_.review(invocation, endings);
    for (Ended& ended : endings) conclude_attempt(std::move(ended));
  }

  void conclude_attempt(Ended ended) {
    const size_t action = ended.action;
    progress_.add_producers(ended);
    const Recorder::Seen seen = recorder_.add(ended);
    const Result& result = ended.attempt.result;
    const Decision& decision = plan_.decisions[action];
    const size_t producers = decision.producers.size();
    const size_t learned = decision.learned.size();
    const bool is_traced = ended.run.own->incomplete.empty();
    held_.erase(action);
    if (result.status != Status::Cancelled) finder_.add_learned(action, seen.reads);
    if (!seen.stands_without_builds)
      finder_.add_left_out(action, is_traced && !is_failure(result.status));
    const size_t added = decision.producers.size() - producers;
    // The pass of a slice says nothing of the other files.
    const bool is_part =
        !decision.slice.empty() && !is_failure(result.status) && result.status != Status::Cancelled;
    if (added == 0 && !is_part) {
      return progress_.finish(action, with_slices(action, result), ended.outputs.get(),
                              ended.run.own);
    }
    if (added > decision.learned.size() - learned) recorder_.note_lack_of_producer(action);
    if (is_traced && seen.is_as_read && !ended.run.own->uses_server && decision.slice.empty())
      held_[action] = {result, seen.reads, ended.outputs, ended.run.own};
    observer_.postponed(action);
    postponed_.insert(action);
  }

  Result with_slices(size_t action, const Result& result) const {
    return budget_ ? budget_->with_slices(action, result) : result;
  }

  Session& session_;
  Fingerprinter& fingerprinter_;
  Plan& plan_;
  Observer& observer_;
  Recorder recorder_;
  std::optional<process::Latch> own_cancel_;
  process::Latch& cancel_;
  Progress progress_;
  OutputSite site_;
  ProducerFinder finder_;
  Waking waking_;
  // These two are nothing unless something runs.
  std::optional<Launcher> launcher_;
  std::optional<RunHistory> history_;
  std::optional<Budget> budget_;
  std::set<size_t> postponed_;
  std::set<size_t> must_run_;
  std::map<size_t, HeldAttempt> held_;
};

}  // namespace

Outcome execute(Session& session, Fingerprinter& fingerprinter, Plan& plan, Observer& observer,
                process::Latch* cancel) {
  return Executor(session, fingerprinter, plan, observer, cancel).run();
}

}  // namespace testwake::engine
