#include "background_run.hpp"

namespace testwake::cli {

BackgroundRun::BackgroundRun(std::unique_ptr<TestRun> run, std::mutex& showing)
    : run_(std::move(run)), showing_(showing), console_(run_->open_console()) {
  const Plan& plan = run_->plan();
  for (size_t at = 0; at < plan.decisions.size(); ++at) {
    if (plan.decisions[at].result.status == Status::Run)
      unfinished_.insert(plan.workspace->projects[at].name);
  }
  running_ = std::async(std::launch::async, [this] {
    try {
      run_->execute(*this, &cancel_);
    } catch (...) {
      ended_.raise();
      throw;
    }
    ended_.raise();
  });
}

BackgroundRun::~BackgroundRun() {
  cancel_.raise();
  if (running_.valid()) running_.wait();
}

bool BackgroundRun::is_waiting_for_any(const Strings& projects) const {
  const std::lock_guard lock(showing_);
  return std::any_of(projects.begin(), projects.end(),
                     [&](const std::string& name) { return unfinished_.contains(name); });
}

TestRun& BackgroundRun::join() {
  running_.get();
  return *run_;
}

void BackgroundRun::tests_started(const std::vector<size_t>& projects) {
  const std::lock_guard lock(showing_);
  console_.tests_started(projects);
}

void BackgroundRun::tests_finished(size_t project, const Result& result) {
  const std::lock_guard lock(showing_);
  unfinished_.erase(run_->plan().workspace->projects[project].name);
  console_.tests_finished(project, result);
}

void BackgroundRun::build_started(size_t project) {
  const std::lock_guard lock(showing_);
  console_.build_started(project);
}

void BackgroundRun::build_finished(const BuildResult& build) {
  const std::lock_guard lock(showing_);
  console_.build_finished(build);
}

void BackgroundRun::waiting() {
  const std::lock_guard lock(showing_);
  console_.waiting();
}

}  // namespace testwake::cli
