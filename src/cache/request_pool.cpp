#include "request_pool.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace testwake::cache {
namespace {

// They wait on the network, so the number of cores does not matter.
constexpr size_t kMostThreads = 16;
// libcurl looks about once a second whether a request was abandoned.
constexpr std::chrono::milliseconds kShutdownTimeout(1500);

}  // namespace

struct RequestPool::State {
  std::unique_ptr<storage::BlobStore> store;
  std::shared_ptr<std::atomic<bool>> abandoned;
  std::mutex mutex;
  std::condition_variable work_came;
  std::condition_variable work_ended;
  std::deque<Request> queue;
  size_t busy = 0;
  std::string failure;

  // Under the lock.
  void stop(const std::string& cause) {
    if (!abandoned->exchange(true)) failure = cause;
    queue.clear();
    work_came.notify_all();
  }

  void serve() {
    std::unique_lock lock(mutex);
    while (true) {
      work_came.wait(lock, [&] { return *abandoned || !queue.empty(); });
      if (*abandoned) return;
      const Request request = std::move(queue.front());
      queue.pop_front();
      ++busy;
      lock.unlock();
      std::optional<std::string> trouble;
      try {
        request(*store);
      } catch (const std::exception& error) {
        trouble = error.what();
      }
      lock.lock();
      --busy;
      if (trouble) stop(*trouble);
      work_ended.notify_all();
    }
  }
};

RequestPool::RequestPool(std::unique_ptr<storage::BlobStore> store,
                         std::shared_ptr<std::atomic<bool>> abandoned)
    : state_(std::make_shared<State>()) {
  state_->store = std::move(store);
  state_->abandoned = std::move(abandoned);
}

// A thread in a hung mount or name lookup cannot be called back, and must not hold up the exit.
RequestPool::~RequestPool() {
  std::unique_lock lock(state_->mutex);
  state_->stop("");
  const bool all_back =
      state_->work_ended.wait_for(lock, kShutdownTimeout, [&] { return state_->busy == 0; });
  lock.unlock();
  for (auto& thread : threads_) all_back ? thread.join() : thread.detach();
}

void RequestPool::send(Request request) {
  const std::lock_guard lock(state_->mutex);
  if (*state_->abandoned) return;
  state_->queue.push_back(std::move(request));
  state_->work_came.notify_one();
  if (threads_.size() >= std::min(kMostThreads, state_->busy + state_->queue.size())) return;
  try {
    threads_.emplace_back([state = state_] { state->serve(); });
  } catch (const std::system_error&) {
    if (threads_.empty()) state_->stop("no thread can be started; raise the limit on processes");
  }
}

bool RequestPool::wait(double seconds) {
  std::unique_lock lock(state_->mutex);
  return state_->work_ended.wait_for(lock, std::chrono::duration<double>(seconds), [&] {
    return *state_->abandoned || (state_->queue.empty() && state_->busy == 0);
  });
}

void RequestPool::give_up(const std::string& cause) {
  const std::lock_guard lock(state_->mutex);
  state_->stop(cause);
}

std::string RequestPool::failure() const {
  const std::lock_guard lock(state_->mutex);
  return state_->failure;
}

}  // namespace testwake::cache
