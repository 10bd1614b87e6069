#include "background_run.hpp"

namespace testwake::cli {

BackgroundRun::BackgroundRun(std::unique_ptr<TestRun> run, std::mutex& showing)
    : run_(std::move(run)), showing_(showing), console_(run_->open_console()) {
  const Plan& plan = run_->plan();
  for (size_t at = 0; at < plan.goals; ++at) {
    if (plan.decisions[at].result.status == Status::Run) unfinished_[at] = plan.project_of(at).name;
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
  return std::any_of(unfinished_.begin(), unfinished_.end(),
                     [&](const auto& goal) { return contains(projects, goal.second); });
}

TestRun& BackgroundRun::join() {
  running_.get();
  return *run_;
}

void BackgroundRun::started(const std::vector<size_t>& actions) {
  const std::lock_guard lock(showing_);
  console_.started(actions);
}

void BackgroundRun::postponed(size_t action) {
  const std::lock_guard lock(showing_);
  console_.postponed(action);
}

void BackgroundRun::finished(size_t action, const Result& result) {
  const std::lock_guard lock(showing_);
  unfinished_.erase(action);
  console_.finished(action, result);
}

void BackgroundRun::waiting() {
  const std::lock_guard lock(showing_);
  console_.waiting();
}

}  // namespace testwake::cli
