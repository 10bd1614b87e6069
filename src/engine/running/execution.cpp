#include "testwake/engine/execution.hpp"

#include <fmt/core.h>

#include <limits>
#include <map>
#include <span>

#include "../lookup/lookup.hpp"
#include "../recording/recorder.hpp"
#include "run_history.hpp"
#include "test_task.hpp"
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
        cancel_(cancel != nullptr ? *cancel : own_cancel_.emplace()),
        built_by_(projects_.size()) {}

  Outcome run() && {
    for (const auto& decision : plan_.decisions) outcome_.results.push_back(decision.result);
    for (size_t at = 0; at < projects_.size(); ++at) {
      const Decision& decision = plan_.decisions[at];
      if (decision.selected && decision.result.status != Status::Run) finish(at, decision.result);
    }
    if (const auto tasks = group_into_tasks(plan_); !tasks.empty()) run_tasks(tasks);
    recorder_.close(outcome_);
    if (history_) {
      history_->record(outcome_, fingerprinter_,
                       [&](std::string name) { return recorder_.mask().hide(std::move(name)); });
    }
    sort_unique(outcome_.written);
    outcome_.signal = process::SignalTrap::caught();
    return std::move(outcome_);
  }

 private:
  void run_tasks(const std::vector<std::vector<size_t>>& tasks) {
    std::optional<process::SignalTrap> trap;
    if (own_cancel_) trap.emplace(cancel_);
    launcher_.emplace(session_, cancel_);
    add_builds(tasks);
    for (const auto& task : tasks) add_task(task);
    weigh(tasks);
    schedule::run_jobs(jobs_, session_.request.jobs, [&] {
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

  size_t add_job(schedule::Job job) {
    jobs_.push_back(std::move(job));
    failed_build_.emplace_back();
    return jobs_.size() - 1;
  }

  // The name of a project whose build failed on the way to any of these jobs.
  std::string failed_build_before(const std::vector<size_t>& jobs) const {
    for (const size_t job : jobs) {
      if (!failed_build_[job].empty()) return failed_build_[job];
    }
    return "";
  }

  // A dependency's dev dependencies are not built for it, which also keeps most cycles out.
  void add_builds(const std::vector<std::vector<size_t>>& tasks) {
    Adjacency needs(projects_.size());
    for (size_t at = 0; at < projects_.size(); ++at) {
      for (const auto& edge : projects_[at].edges) {
        if (!edge.test_only) needs[at].push_back(edge.project);
      }
    }
    std::vector<size_t> starts;
    for (const auto& task : tasks) {
      for (const size_t project : task) {
        starts.push_back(project);
        for (const auto& edge : projects_[project].edges) starts.push_back(edge.project);
      }
    }
    const auto cycles = components(needs, starts);
    const auto root_builds = add_root_builds(cycles);
    for (auto cycle : cycles) {
      std::vector<size_t> after;
      for (const size_t project : cycle) {
        // A root's build may also rewrite what a member's own build makes.
        for (const auto& [folder, job] : root_builds) {
          const Project& own = projects_[project];
          if (!own.build) continue;
          if (own.build->folder == folder || path::within(own.path, folder)) after.push_back(job);
        }
        for (const size_t needed : needs[project]) {
          if (built_by_[needed]) after.push_back(*built_by_[needed]);
        }
      }
      sort_unique(after);
      // A cycle has no right order, so the projects that the search met last go first.
      std::reverse(cycle.begin(), cycle.end());
      for (const size_t project : cycle) {
        const auto& build = projects_[project].build;
        if (!build || is_built_by_root(project)) continue;
        after = {add_build(project, after)};
      }
      if (after.empty()) continue;
      const size_t done = after.size() == 1 ? after.front() : add_build(std::nullopt, after);
      for (const size_t project : cycle) built_by_[project] = done;
    }
  }

  bool is_built_by_root(size_t project) const {
    const Project& own = projects_[project];
    return own.build && own.build->folder != own.path;
  }

  // One job for each workspace root that builds its members, by its folder.
  std::map<RepoPath, size_t> add_root_builds(const std::vector<std::vector<size_t>>& cycles) {
    std::map<RepoPath, size_t> jobs;
    for (const auto& cycle : cycles) {
      for (const size_t project : cycle) {
        if (!is_built_by_root(project)) continue;
        const RepoPath& folder = projects_[project].build->folder;
        if (!jobs.contains(folder)) jobs[folder] = add_build(project, {});
      }
    }
    return jobs;
  }

  // Without a project, the job only joins those before it.
  size_t add_build(std::optional<size_t> project, const std::vector<size_t>& after) {
    const size_t job = jobs_.size();
    const auto start = [this, job, project] {
      failed_build_[job] = failed_build_before(jobs_[job].after);
      if (!project || !failed_build_[job].empty() || cancel_.raised()) return false;
      observer_.build_started(*project);
      return true;
    };
    if (!project) return add_job({.after = after, .weight = kBuildWeight, .start = start});
    const Project& own = projects_[*project];
    const auto build = std::make_shared<BuildResult>(BuildResult{*project});
    const auto trace = build_traces_[job] =
        new_trace(unwatched_reason(session_, own, {*own.build}));
    trace->builds_members = is_built_by_root(*project);
    return add_job({after, own.locks, kBuildWeight, start,
                    [this, build, trace, &own] {
                      build->result = launcher_for(trace).build(*own.build, own.timeout).result;
                    },
                    [this, build, trace, job, &own] {
                      note_writes(*trace);
                      outcome_.builds.push_back(*build);
                      observer_.build_finished(*build);
                      if (!is_failure(build->result.status)) return;
                      failed_build_[job] = own.name;
                      count_failure();
                    }});
  }

  std::vector<size_t> builds_before(size_t project) const {
    std::vector<size_t> jobs;
    if (built_by_[project]) jobs.push_back(*built_by_[project]);
    for (const auto& edge : projects_[project].edges) {
      if (built_by_[edge.project]) jobs.push_back(*built_by_[edge.project]);
    }
    return jobs;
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
      for (const size_t build : builds_before(project)) job.after.push_back(build);
      for (const auto& lock : projects_[project].locks) job.locks.push_back(lock);
    }
    sort_unique(job.after);
    job.start = [this, progress, &projects] {
      progress->running = runnable(projects);
      if (!progress->running.empty()) observer_.tests_started(progress->running);
      return !progress->running.empty();
    };
    job.work = [this, progress] {
      std::string unwatched;
      for (const size_t project : progress->running) {
        if (unwatched.empty()) unwatched = plan_.decisions[project].unwatched;
      }
      progress->trace = new_trace(unwatched);
      if (runs_by_unit(session_.request, plan_.decisions[progress->running.front()]))
        progress->units = std::make_unique<UnitRun>(session_, plan_, progress->running);
      const Launcher launcher = launcher_for(progress->trace).by_unit(progress->units.get());
      progress->attempts = run_task(session_, launcher, progress->running);
    };
    job.finish = [this, progress] {
      for (auto& [project, attempt] : std::exchange(progress->attempts, {})) {
        WatchedRun run{progress->running, progress->trace, build_traces_of(project)};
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
    add_job(std::move(job));
  }

  // A trace that starts out incomplete stands for a command that is not watched.
  static std::shared_ptr<Trace> new_trace(const std::string& unwatched) {
    return std::make_shared<Trace>(
        Trace{.incomplete = unwatched.empty() ? trace::unavailable() : unwatched});
  }

  void note_writes(const Trace& trace) {
    outcome_.was_all_watched &= trace.incomplete.empty();
    for (const auto& [file, traced] : trace.paths) {
      if (traced.written)
        outcome_.written.push_back(path::relative(file, session_.place.checkout.prefix));
    }
  }

  Launcher launcher_for(const std::shared_ptr<Trace>& trace) const {
    return trace->incomplete.empty() ? launcher_->watching(*trace) : *launcher_;
  }

  std::vector<std::shared_ptr<const Trace>> build_traces_of(size_t project) const {
    std::vector<std::shared_ptr<const Trace>> traces;
    std::set<size_t> seen;
    for (auto pending = builds_before(project); !pending.empty();) {
      const size_t job = pending.back();
      pending.pop_back();
      if (!seen.insert(job).second) continue;
      if (const auto own = build_traces_.find(job); own != build_traces_.end())
        traces.push_back(own->second);
      pending.insert(pending.end(), jobs_[job].after.begin(), jobs_[job].after.end());
    }
    return traces;
  }

  // Gives a result to those that cannot run.
  std::vector<size_t> runnable(const std::vector<size_t>& projects) {
    std::vector<size_t> left;
    for (const size_t project : projects) {
      const std::string failed = failed_build_before(builds_before(project));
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
  // By job.
  std::vector<std::string> failed_build_;
  std::map<size_t, std::shared_ptr<Trace>> build_traces_;
  // By project: the job after which it and all that it needs are built.
  std::vector<std::optional<size_t>> built_by_;
  unsigned failures_ = 0;
  Outcome outcome_;
};

}  // namespace

Outcome execute(Session& session, Fingerprinter& fingerprinter, const Plan& plan,
                Observer& observer, process::Latch* cancel) {
  return Executor(session, fingerprinter, plan, observer, cancel).run();
}

}  // namespace testwake::engine
