#include "testwake/engine/execution.hpp"

#include <fmt/core.h>

#include <limits>
#include <map>
#include <span>

#include "../lookup/lookup.hpp"
#include "../recording/recorder.hpp"
#include "../selection/hidden_builds.hpp"
#include "lock_scope.hpp"
#include "run_history.hpp"
#include "test_task.hpp"
#include "testwake/report/plan_text.hpp"
#include "testwake/schedule/builds.hpp"
#include "testwake/schedule/jobs.hpp"
#include "unit_run.hpp"

namespace testwake::engine {
namespace {

// Builds go first, since tests wait for them.
constexpr double kBuildWeight = std::numeric_limits<double>::infinity();

class Executor {
 public:
  Executor(Session& session, Fingerprinter& fingerprinter, const Plan& plan, Observer& observer,
           process::Latch* cancel)
      : session_(session),
        fingerprinter_(fingerprinter),
        plan_(plan),
        projects_(plan.workspace->projects),
        observer_(observer),
        recorder_(session, fingerprinter, plan),
        cancel_(cancel != nullptr ? *cancel : own_cancel_.emplace()) {}

  Outcome run() && {
    for (const auto& decision : plan_.decisions) outcome_.results.push_back(decision.result);
    for (size_t at = 0; at < projects_.size(); ++at) {
      const Decision& decision = plan_.decisions[at];
      if (decision.selected && decision.result.status != Status::Run) finish(at, decision.result);
    }
    if (const auto tasks = group_into_tasks(plan_); !tasks.empty()) run_tasks(tasks);
    sort_unique(outcome_.written);
    recorder_.close(outcome_);
    if (history_) {
      history_->record(outcome_, fingerprinter_,
                       [&](std::string name) { return recorder_.mask().hide(std::move(name)); });
    }
    outcome_.signal = process::SignalTrap::caught();
    return std::move(outcome_);
  }

 private:
  struct Build {
    // Null for a step that only joins others.
    std::shared_ptr<Trace> trace;
    // The project whose build failed, in this step or on the way to it.
    std::string failed;
  };

  void run_tasks(const std::vector<std::vector<size_t>>& tasks) {
    std::optional<process::SignalTrap> trap;
    if (own_cancel_) trap.emplace(cancel_);
    launcher_.emplace(session_, cancel_);
    std::vector<size_t> tested;
    for (const auto& task : tasks) tested.insert(tested.end(), task.begin(), task.end());
    hidden_builds_ = hidden_builds(session_);
    if (!hidden_builds_.empty()) with_hidden_edges_ = with_edges_to(hidden_builds_, projects_);
    build_order_.emplace(hidden_builds_.empty() ? projects_ : with_hidden_edges_, tested);
    for (const auto& step : build_order_->steps()) add_build(step);
    for (const auto& task : tasks) add_task(task);
    weigh(tasks);
    schedule::run_jobs(jobs_, session_.request.jobs, lock_scope(session_), cancel_, [&] {
      observer_.waiting();
      recorder_.store_if_due();
    });
  }

  // The tasks are the last jobs.
  void weigh(const std::vector<std::vector<size_t>>& tasks) {
    const auto jobs = std::span(jobs_).last(tasks.size());
    std::vector<bool> may_wait;
    for (const auto& job : jobs) may_wait.push_back(!job.after.empty() || !job.locks.empty());
    double weight = 0;
    for (const size_t task : history_.emplace(session_, plan_).start_order(tasks, may_wait))
      jobs[task].weight = --weight;
  }

  // The name of a project whose build failed on the way to any of these steps.
  std::string failed_build_before(const std::vector<size_t>& steps) const {
    for (const size_t step : steps) {
      if (!builds_[step].failed.empty()) return builds_[step].failed;
    }
    return "";
  }

  // The builds are the first jobs, so a step's index is its job's.
  void add_build(const schedule::BuildOrder::Step& step) {
    const size_t at = builds_.size();
    builds_.emplace_back();
    schedule::Job& job = jobs_.emplace_back(schedule::Job{step.after, {}, kBuildWeight});
    job.start = [this, at, &step] {
      builds_[at].failed = failed_build_before(step.after);
      if (!step.project || !builds_[at].failed.empty() || cancel_.raised()) return false;
      observer_.build_started(*step.project);
      return true;
    };
    if (!step.project) return;
    const Project& own = projects_[*step.project];
    const auto build = std::make_shared<BuildResult>(BuildResult{*step.project});
    const auto trace = builds_[at].trace = new_trace(untraced_reason(session_, own, {*own.build}));
    trace->builds_members = schedule::is_built_by_root(own);
    job.locks = own.locks;
    job.work = [this, build, trace, &own] {
      build->result = launcher_for(trace).build(*own.build, own.timeout).result;
    };
    job.finish = [this, build, trace, at, &own] {
      note_writes(*trace);
      outcome_.builds.push_back(*build);
      observer_.build_finished(*build);
      if (!is_failure(build->result.status)) return;
      builds_[at].failed = report::what_is_built(own);
      count_failure();
    };
  }

  void add_task(const std::vector<size_t>& projects) {
    struct Progress {
      std::vector<size_t> running;
      std::map<size_t, Attempt> attempts;
      std::shared_ptr<Trace> trace;
      std::unique_ptr<UnitRun> units;
    };
    const auto progress = std::make_shared<Progress>();
    schedule::Job job;
    for (const size_t project : projects) {
      for (const size_t build : build_order_->awaited_by(project)) job.after.push_back(build);
      for (const auto& lock : projects_[project].locks) job.locks.push_back(lock);
    }
    sort_unique(job.after);
    job.start = [this, progress, &projects] {
      progress->running = runnable(projects);
      if (!progress->running.empty()) observer_.tests_started(progress->running);
      return !progress->running.empty();
    };
    job.work = [this, progress] {
      std::string untraced;
      for (const size_t project : progress->running) {
        if (untraced.empty()) untraced = plan_.decisions[project].untraced;
      }
      progress->trace = new_trace(untraced);
      if (runs_by_unit(session_.request, plan_.decisions[progress->running.front()]))
        progress->units = std::make_unique<UnitRun>(session_, plan_, progress->running);
      const Launcher launcher = launcher_for(progress->trace).by_unit(progress->units.get());
      progress->attempts = run_task(session_, launcher, progress->running);
    };
    job.finish = [this, progress] {
      for (auto& [project, attempt] : std::exchange(progress->attempts, {})) {
        TracedRun run{progress->running, progress->trace, build_traces_of(project)};
        if (progress->units) {
          run.units = std::make_shared<UnitEvidence>(progress->units->conclude(
              project, attempt.result, *progress->trace, recorder_.mask()));
        }
        recorder_.add(project, attempt, run);
        finish(project, attempt.result);
      }
      note_writes(*progress->trace);
      progress->units.reset();
      progress->trace.reset();
    };
    jobs_.push_back(std::move(job));
  }

  // A trace that starts out incomplete stands for a command that is not watched.
  static std::shared_ptr<Trace> new_trace(const std::string& untraced) {
    return std::make_shared<Trace>(
        Trace{.incomplete = untraced.empty() ? trace::unavailable() : untraced});
  }

  void note_writes(const Trace& trace) {
    outcome_.was_all_traced &= trace.incomplete.empty();
    for (const auto& [file, traced] : trace.paths) {
      if (traced.written)
        outcome_.written.push_back(path::relative(file, session_.place.checkout.prefix));
    }
  }

  Launcher launcher_for(const std::shared_ptr<Trace>& trace) const {
    return trace->incomplete.empty() ? launcher_->tracing(*trace) : *launcher_;
  }

  std::vector<std::shared_ptr<const Trace>> build_traces_of(size_t project) const {
    std::vector<std::shared_ptr<const Trace>> traces;
    const auto hidden = hidden_builds_.find(project);
    for (const size_t step : build_order_->all_before(project)) {
      // What such a build makes has to stay on record as a read.
      const auto built = build_order_->steps()[step].project;
      if (hidden != hidden_builds_.end() && built && contains(hidden->second, *built)) continue;
      if (builds_[step].trace) traces.push_back(builds_[step].trace);
    }
    return traces;
  }

  // Gives a result to those that cannot run.
  std::vector<size_t> runnable(const std::vector<size_t>& projects) {
    std::vector<size_t> left;
    for (const size_t project : projects) {
      const std::string failed = failed_build_before(build_order_->awaited_by(project));
      if (!failed.empty()) {
        const Result blocked{.status = Status::Blocked,
                             .note = fmt::format("the build of {} failed", failed)};
        // What the build read is what can mend it.
        recorder_.add(project, {blocked},
                      {{project}, new_trace(blocked.note), build_traces_of(project)});
        finish(project, blocked);
      } else if (cancel_.raised()) {
        finish(project, {.status = Status::Cancelled});
      } else {
        left.push_back(project);
      }
    }
    return left;
  }

  void finish(size_t project, const Result& ending) {
    Result& result = outcome_.results[project] = ending;
    result.quarantined = projects_[project].quarantined;
    observer_.tests_finished(project, result);
    list_as_one_unit(session_, projects_[project], plan_.decisions[project], result);
    // Only failures are shown again, and a long log holds a file open.
    if (!is_failure(result.status)) result.log.content = nullptr;
    if (is_fatal(result) && result.status != Status::Blocked) count_failure();
  }

  void count_failure() {
    if (++failures_ == session_.request.bail) cancel_.raise();
  }

  Session& session_;
  Fingerprinter& fingerprinter_;
  const Plan& plan_;
  const std::vector<Project>& projects_;
  Observer& observer_;
  Recorder recorder_;
  std::optional<process::Latch> own_cancel_;
  process::Latch& cancel_;
  std::optional<Launcher> launcher_;
  // Nothing unless something runs.
  std::optional<RunHistory> history_;
  std::vector<schedule::Job> jobs_;
  HiddenBuilds hidden_builds_;
  std::vector<Project> with_hidden_edges_;
  std::optional<schedule::BuildOrder> build_order_;
  // By step.
  std::vector<Build> builds_;
  unsigned failures_ = 0;
  Outcome outcome_;
};

}  // namespace

Outcome execute(Session& session, Fingerprinter& fingerprinter, const Plan& plan,
                Observer& observer, process::Latch* cancel) {
  return Executor(session, fingerprinter, plan, observer, cancel).run();
}

}  // namespace testwake::engine
