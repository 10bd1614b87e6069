#include "left_processes.hpp"

namespace testwake::trace {

void LeftProcesses::add(Context child, Context unit, pid_t worker) {
  // The unit may have handed its own socket down.
  if (socket_users_.contains(child) || socket_users_.contains(unit)) return share_(child);
  left_.push_back({child, worker, {}});
}

void LeftProcesses::note_socket(Context user) {
  socket_users_.insert(user);
  share_if([&](const Left& left) { return left.child == user; });
}

// A unit that only looks whether the file is there would not otherwise depend on its writer.
void LeftProcesses::note_write(Context writer) {
  share_if([&](const Left& left) { return left.child == writer; });
}

void LeftProcesses::note_work(pid_t worker, Context context,
                              const std::function<bool(pid_t)>& is_running) {
  share_if([&](const Left& left) { return left.worker == worker; });
  for (Left& left : left_) {
    if (!is_running(left.worker)) left.later.insert(context);
  }
}

// A helper that ends with its worker takes a moment to do so, but not as long as a whole unit.
void LeftProcesses::note_end(Context unit, const std::function<bool(Context)>& has_process) {
  std::erase_if(left_, [&](const Left& left) { return !has_process(left.child); });
  share_if([&](const Left& left) { return left.later.contains(unit); });
}

void LeftProcesses::share_if(const std::function<bool(const Left&)>& may_serve) {
  std::erase_if(left_, [&](const Left& left) {
    if (!may_serve(left)) return false;
    share_(left.child);
    return true;
  });
}

}  // namespace testwake::trace
