// Runs one action, or the tests of one batch, and finds what that left on disk.
#pragma once

#include "../recording/recorder.hpp"
#include "launcher.hpp"
#include "unit_run.hpp"

namespace testwake::engine {

// A trace that starts out incomplete stands for a command that is not traced.
std::shared_ptr<Trace> new_trace(const std::string& untraced);

class Invocation {
 public:
  Invocation(const Session& session, const Plan& plan, std::vector<size_t> actions,
             const Digest& producer_outputs);

  // On a thread of its own. `site` is null without a cache.
  void run(const Launcher& launcher, const cache::Site* site, Recorder& recorder);

  const std::vector<size_t>& actions() const { return actions_; }
  const std::shared_ptr<Trace>& trace() const { return trace_; }
  const std::vector<RepoPath>& written_back() const { return captured_.written_back; }
  // For Outcome::used_checkout_file.
  const std::string& used_checkout_file() const { return used_checkout_file_; }
  // Null unless it was given a job.
  const UnitRun* units() const { return units_.get(); }
  // All of it but what concerns its producers. Call it once for each action.
  Ended take_ending(size_t action, Recorder& recorder);

 private:
  void confirm_audits(const Launcher& launcher, Recorder& recorder);
  Attempt run_task(const Launcher& launcher) const;
  std::shared_ptr<const Outputs> outputs_of(size_t action) const;

  const Session& session_;
  const Plan& plan_;
  std::vector<size_t> actions_;
  Digest producer_outputs_;
  std::shared_ptr<Trace> trace_;
  std::unique_ptr<UnitRun> units_;
  std::shared_ptr<const CodeReads> code_;
  std::map<size_t, Attempt> attempts_;
  cache::Captured captured_;
  std::string used_checkout_file_;
  std::map<size_t, std::shared_ptr<const Outputs>> outputs_;
};

}  // namespace testwake::engine
