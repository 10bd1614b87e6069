// The arguments and the output of Rust's own test harness.
#pragma once

#include <optional>
#include <set>

#include "testwake/base/environment.hpp"
#include "testwake/base/text.hpp"

namespace testwake::tools::cargo {

class LibtestCall {
 public:
  // `command` starts with the program.
  explicit LibtestCall(const Strings& command);

  // Why its tests cannot be told apart, as far as its words and variables show; else empty.
  std::string unsupported_reason(const Environment& environment) const;
  // Asks the program for the tests that the call runs, in the order in which it starts them.
  // Nothing if the answer is not a list of plain tests.
  std::optional<Strings> list(const Environment& environment) const;
  // The call for just these of those tests.
  Strings only(const Strings& tests) const;

 private:
  std::optional<Strings> list_with(const Strings& options, const Environment& environment) const;

  std::string program_;
  // With `--exact` and `--skip`.
  Strings filters_;
  // `--ignored` and `--include-ignored`.
  Strings for_ignored_;
  Strings options_;
  std::string unknown_option_;
};

// Those that failed, by the summary at the end of a run of `tests`. Nothing unless that accounts
// for them all and agrees with the exit code.
std::optional<std::set<std::string>> failed_tests_in(std::string output, const Strings& tests,
                                                     int code);

}  // namespace testwake::tools::cargo
