// Notes the use of installed packages and of files outside the repository.
#pragma once

#include "places.hpp"

namespace testwake::trace {

class OutsideLog {
 public:
  OutsideLog(const Scope& scope, Trace& trace) : scope_(scope), trace_(trace) {}

  // `is_own` if the run has made what is there. True if no later use of that way can add anything.
  bool note(const Place& place, const Use& use, bool is_own);
  // The run has ended, and had made or replaced what is at the paths for which `is_own` is true.
  void finish(const std::function<bool(const std::string&)>& is_own,
              const std::function<bool(const std::string&)>& is_written_to);

 private:
  const Scope& scope_;
  Trace& trace_;
  // Those that lie among installed packages.
  std::unordered_set<std::string> installed_;
};

}  // namespace testwake::trace
