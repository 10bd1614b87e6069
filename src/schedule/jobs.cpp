#include "testwake/schedule/jobs.hpp"

#include <chrono>
#include <condition_variable>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "testwake/process/start_listener.hpp"

namespace testwake::schedule {
namespace {

constexpr std::chrono::milliseconds kTick{200};

class Scheduler {
 public:
  Scheduler(const std::vector<Job>& jobs, unsigned at_once, LockScope scope,
            const process::Latch& cancel)
      : jobs_(jobs),
        at_once_(at_once),
        locks_(std::move(scope)),
        cancel_(cancel),
        followers_(jobs.size()),
        unmet_(jobs.size()) {
    for (size_t job = 0; job < jobs.size(); ++job) {
      unmet_[job] = jobs[job].after.size();
      for (const size_t earlier : jobs[job].after) followers_[earlier].push_back(job);
      if (unmet_[job] == 0) make_ready(job);
    }
  }

  void run(const std::function<void()>& waiting) {
    for (start_what_can(); !running_.empty() || !ready_.empty(); start_what_can()) {
      waiting();
      for (const auto& [job, failure] : wait_for_ends()) {
        running_.erase(job);
        if (failure) std::rethrow_exception(failure);
        for (const auto& lock : jobs_[job].locks) held_.erase(lock);
        jobs_[job].finish();
        lock_files_.erase(job);
        release_followers(job);
      }
    }
  }

 private:
  using Ends = std::vector<std::pair<size_t, std::exception_ptr>>;

  void make_ready(size_t job) { ready_.emplace(-jobs_[job].weight, job); }

  void release_followers(size_t job) {
    for (const size_t follower : followers_[job]) {
      if (--unmet_[follower] == 0) make_ready(follower);
    }
  }

  std::optional<Locks::Held> take_locks(const Job& job) {
    const auto is_held = [&](const std::string& lock) { return held_.contains(lock); };
    if (std::ranges::any_of(job.locks, is_held)) return std::nullopt;
    return cancel_.raised() ? Locks::Held() : locks_.take(job.locks);
  }

  void start_what_can() {
    for (auto next = ready_.begin(); next != ready_.end() && running_.size() < at_once_;) {
      const size_t job = next->second;
      auto taken = take_locks(jobs_[job]);
      if (!taken) {
        ++next;
        continue;
      }
      ready_.erase(next);
      if (jobs_[job].start()) {
        held_.insert(jobs_[job].locks.begin(), jobs_[job].locks.end());
        const Locks::Held& held = lock_files_.emplace(job, std::move(*taken)).first->second;
        running_.emplace(
            job, std::async(std::launch::async, [this, job, &held] { work_on(job, held); }));
      } else {
        release_followers(job);
      }
      next = ready_.begin();
    }
    locks_.publish_waits();
  }

  void work_on(size_t job, const Locks::Held& held) {
    const process::StartListener listener(
        [&](pid_t command) { locks_.name_command(held, command); });
    std::exception_ptr failure;
    try {
      jobs_[job].work();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    ends_.emplace_back(job, failure);
    ended_.notify_one();
  }

  Ends wait_for_ends() {
    std::unique_lock lock(mutex_);
    ended_.wait_for(lock, kTick, [&] { return !ends_.empty(); });
    return std::exchange(ends_, {});
  }

  const std::vector<Job>& jobs_;
  unsigned at_once_;
  Locks locks_;
  const process::Latch& cancel_;
  std::vector<std::vector<size_t>> followers_;
  std::vector<size_t> unmet_;
  std::set<std::pair<double, size_t>> ready_;
  std::set<std::string> held_;
  std::map<size_t, Locks::Held> lock_files_;
  std::mutex mutex_;
  std::condition_variable ended_;
  Ends ends_;
  // Last, so that its threads end before the rest goes.
  std::map<size_t, std::future<void>> running_;
};

}  // namespace

void run_jobs(const std::vector<Job>& jobs, unsigned at_once, LockScope scope,
              const process::Latch& cancel, const std::function<void()>& waiting) {
  Scheduler(jobs, std::max(at_once, 1U), std::move(scope), cancel).run(waiting);
}

}  // namespace testwake::schedule
