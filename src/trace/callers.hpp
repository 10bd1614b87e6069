// Tells a toolchain's own look around the repository from what tests read.
#pragma once

#include <sys/types.h>

#include <unordered_map>

#include "testwake/tools/reads.hpp"
#include "testwake/trace/tracer.hpp"

namespace testwake::trace {

class Callers {
 public:
  explicit Callers(const Scope& scope) : top_(scope.top), folder_(scope.folder) {}

  Use describe(pid_t thread, Use::Way way);
  // The thread is about to become another program.
  void forget(pid_t thread) { known_.erase(thread); }
  // The thread is about to make a call on a path. At a program's first, this gives the file whose
  // content it has been given in its variables, if there is one.
  std::string observe(pid_t thread, std::string_view path);
  const std::optional<tools::Runtime>& runtime_of(pid_t thread) {
    return caller_of(thread).runtime;
  }
  // Whether it is a driver whose own work can no longer be told from that of tests.
  bool hosts_tests(pid_t thread) { return caller_of(thread).hosts_tests; }
  // Why a process that was met may have answered for tests without running them.
  std::string_view hidden_reads() const { return hidden_reads_; }

 private:
  struct Caller {
    Use use;
    std::optional<tools::Runtime> runtime;
    std::string source_of_variables;
    bool hosts_tests = false;
  };

  Caller& caller_of(pid_t thread);
  Caller identify(pid_t thread);
  void note_tests_in(pid_t process);
  Use use_by(const tools::Process& process) const;

  bool drives_the_command(pid_t thread) const;

  const std::string& top_;
  const std::string& folder_;
  const tools::ReadRules& rules_ = tools::read_rules();
  std::unordered_map<pid_t, Caller> known_;
  bool has_started_scripts_ = false;
  std::string_view hidden_reads_;
};

struct Lineage {
  pid_t process = 0;
  pid_t parent = 0;
};

Lineage lineage_of(pid_t thread);

// The name of the program that a thread runs.
std::string program_of(pid_t thread);

// Why a program's work may be done where the tracer cannot see it; empty for most.
std::string hidden_work_of(std::string_view program);

}  // namespace testwake::trace
