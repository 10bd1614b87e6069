// The threads that a process's main thread is going to start, for a harness that gives each test a
// thread and can send no marks. Linux keeps only 15 bytes of a thread's name, so the order of their
// starts tells them apart, and the names only confirm it.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>

#include "testwake/model/trace.hpp"

namespace testwake::trace {

class AnnouncedThreads {
 public:
  static constexpr size_t kLongestName = 15;

  // The process's main thread works for `owner`.
  AnnouncedThreads(pid_t process, Context owner)
      : process_(process), newest_(process), owner_(owner) {}

  Context owner() const { return owner_; }
  void expect(Context context, std::string_view name);
  // For a thread that is about to take this name. Nothing unless it is an announced one.
  std::optional<Context> context_of(pid_t thread, std::string_view name);
  // The contexts whose threads have ended since the last call.
  std::vector<Context> take_ended();
  // All contexts, unless exactly the announced threads have come. Else none.
  std::vector<Context> doubted() const;

 private:
  struct Expected {
    Context context;
    std::string name;
    bool is_named = false;
  };

  std::string read_about(pid_t thread, std::string_view file) const;
  bool has_ended(pid_t thread) const;
  void find_new_threads();

  pid_t process_;
  pid_t newest_;
  Context owner_;
  std::vector<Expected> expected_;
  size_t found_ = 0;
  // Places in expected_, by thread.
  std::map<pid_t, size_t> running_;
  bool is_lost_ = false;
};

}  // namespace testwake::trace
