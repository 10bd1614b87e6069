// Decides whether a process that outlives its unit may serve other units.
//
// Another unit can reach it through its worker's pipes, through a socket, through the files that it
// goes on to change, or by looking for it once it has outlived that worker too.
#pragma once

#include <sys/types.h>

#include <functional>
#include <set>

#include "testwake/model/trace.hpp"

namespace testwake::trace {

class LeftProcesses {
 public:
  // `share` makes a context count for every unit.
  explicit LeftProcesses(std::function<void(Context)> share) : share_(std::move(share)) {}

  bool empty() const { return left_.empty(); }
  // The worker has started a process for the unit, which has ended. `child` is its context.
  void add(Context child, Context unit, pid_t worker);
  void note_socket(Context user);
  void note_write(Context writer);
  void note_work(pid_t worker, Context context, const std::function<bool(pid_t)>& is_running);
  void note_end(Context unit, const std::function<bool(Context)>& has_process);

 private:
  struct Left {
    Context child;
    pid_t worker;
    // The contexts for which work has begun since that worker ended.
    std::set<Context> later;
  };

  void share_if(const std::function<bool(const Left&)>& may_serve);

  std::function<void(Context)> share_;
  std::vector<Left> left_;
  std::set<Context> socket_users_;
};

}  // namespace testwake::trace
