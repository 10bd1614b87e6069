// A run, for people.
#pragma once

#include <map>
#include <set>

#include "testwake/model/plan.hpp"
#include "testwake/report/terminal.hpp"

namespace testwake::report {

class Console final : public Observer {
 public:
  struct Options {
    // Only failures and the summary.
    bool quiet = false;
    unsigned jobs = 1;
    Strings test_arguments;
    // A pass that ran gets one line, and the summary counts what did not run.
    bool folds = false;
  };

  Console(Terminal& terminal, const Plan& plan, Options options);

  void started(const std::vector<size_t>& actions) override;
  void postponed(size_t action) override;
  void finished(size_t action, const Result& result) override;
  void waiting() override;

  // The failures, then the summary.
  void finish(const Outcome& outcome);

 private:
  std::string label_of(size_t action) const;
  bool is_member(size_t action) const;
  std::string heading(std::string_view name, const Result& result, std::string_view reason) const;
  void show_ending(const std::string& name, const Result& result, std::string_view reason,
                   bool may_be_shared);
  void show_log(std::string_view name, const Result& result, bool may_be_shared);
  void show_failures(const Outcome& outcome);
  std::optional<double> seconds_left() const;

  Terminal& terminal_;
  const Plan& plan_;
  Options options_;
  // By action, with the time started.
  std::map<size_t, double> running_;
  std::set<size_t> unfinished_;
  size_t to_run_ = 0;
  double started_;
  // Each log shown, and under which name.
  std::map<Digest, std::string> shown_;
};

}  // namespace testwake::report
