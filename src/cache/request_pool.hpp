// Runs requests against one store, many at once. The first failure ends them all, so that a dead
// server is paid for once.
#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "testwake/storage/blob_store.hpp"

namespace testwake::cache {

class RequestPool {
 public:
  // A request may be left behind in a call that never returns, so it must own all that it uses.
  using Request = std::function<void(storage::BlobStore&)>;

  RequestPool(std::unique_ptr<storage::BlobStore> store,
              std::shared_ptr<std::atomic<bool>> abandoned);
  RequestPool(const RequestPool&) = delete;
  RequestPool& operator=(const RequestPool&) = delete;
  ~RequestPool();

  void send(Request request);
  // False if time ran out with requests under way, and none failed.
  bool wait(double seconds);
  void give_up(const std::string& cause);
  // Empty while all is well.
  std::string failure() const;

 private:
  struct State;

  std::shared_ptr<State> state_;
  std::vector<std::thread> threads_;
};

}  // namespace testwake::cache
