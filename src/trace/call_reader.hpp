// Reads a trapped call's arguments out of the waiting process, and logs what they name.
#pragma once

#include <linux/seccomp.h>

#include "attribution.hpp"
#include "callers.hpp"
#include "calls.hpp"
#include "path_log.hpp"
#include "servers.hpp"
#include "signal_risk.hpp"

namespace testwake::trace {

class CallReader {
 public:
  CallReader(const Scope& scope, Trace& trace, bool dropped_privileges)
      : top_(scope.top),
        judge_(scope.judge),
        trace_(trace),
        paths_(scope, trace),
        callers_(scope),
        dropped_privileges_(dropped_privileges) {
    if (scope.follows_marks) attribution_.emplace(scope, trace);
  }

  // The error to fail the call with, or 0 to let it go on.
  int read(const seccomp_notif& trapped);
  void finish() {
    paths_.finish();
    trace_.refused.merge(servers_.refused());
  }
  const Tracer::Effect& effect() const { return effect_; }
  bool signals_fail_calls() const { return signals_.can_fail_calls(); }

 private:
  bool read_memory(std::uint64_t address, char* into, size_t size) const;
  std::optional<std::string> memory_at(std::uint64_t address, size_t most, bool as_text);
  std::optional<std::string> folder_of(int position);
  std::optional<std::string> path_of(int folder, int position);
  void follow_mark(std::string_view mark);
  // `file` is as the caller has written it. Without one, the use is never a runtime's own.
  std::vector<Use> describe(Use::Way way, std::string_view file = {});
  void use_in_full(const std::string& file);
  void note_write(const std::string& file, bool keeps_content);
  void read_path_call(const Call& call, const std::string& file, std::uint64_t flags);
  void rename_or_link(const Call& call, const std::string& target);
  void use_socket(const Call& call);
  void open(const std::string& file, std::uint64_t flags);
  void note_command(std::uint64_t arguments);
  void execute(const std::string& file);
  void use(const std::string& file, Use::Way way, bool follow);
  void handle(int signal, std::uint64_t action);
  void mark_incomplete(std::string cause);

  const std::string& top_;
  const std::function<void()>& judge_;
  Trace& trace_;
  PathLog paths_;
  Callers callers_;
  std::optional<Attribution> attribution_;
  bool dropped_privileges_;
  Tracer::Effect effect_;
  Servers servers_;
  SignalRisk signals_;
  const seccomp_notif* trapped_ = nullptr;
  pid_t thread_ = 0;
};

}  // namespace testwake::trace
