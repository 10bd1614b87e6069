// A task's tests by unit: the job that its runner gets, and what the journals then say.
#pragma once

#include "../recording/observation.hpp"
#include "launcher.hpp"
#include "testwake/fingerprint/secrets.hpp"
#include "testwake/tools/units.hpp"
#include "unit_attachments.hpp"
#include "unit_code.hpp"

namespace testwake::engine {

// Whether a project's result lists its units. A traced batch is given a job in any case, since only
// the adapter can say whose read is whose.
bool runs_by_unit(const Request& request, const Decision& decision);
// Where the runner has no finer unit, gives the project, run or replayed, itself as its unit.
void list_as_one_unit(const Session& session, const Project& project, const Decision& decision,
                      Result& result);

// For one thread at a time. Retries and reruns of the task add to it.
class UnitRun {
 public:
  UnitRun(const Session& session, const Plan& plan, std::vector<size_t> members,
          Outlines& outlines);

  // Around each test command. `folder` is empty if none is to be had.
  void prepare(process::ShellRun& run, const std::string& folder, bool is_traced);
  // While the command waits in the mark `judge`: reuses what its adapter's outlines allow.
  void judge(const std::string& folder);
  // A pass that has left out more than it was told to becomes a failure.
  void collect(const std::string& folder, const process::Ending& ending, Attempt& attempt);

  // Once, after the last command. Null if every source counts by its bytes.
  std::shared_ptr<const CodeReads> add_code_to(Trace& trace) const;
  // Gives the member's result its units, or the reason that it has none.
  UnitEvidence conclude(size_t member, Result& result, const Trace& trace,
                        const fingerprint::SecretMask& mask) const;

  // Whether its tests share a process with some that may be left out, and what they changed there.
  bool shares_process() const { return !isolates_ && !job_.alone; }
  const std::vector<ProcessReport>& process_changes() const { return process_changes_; }
  // An edited file that some unit had to load for this member, and that none did. Else empty.
  RepoPath unloaded_file(size_t member) const;
  // Its runner would leave out single units, if the registry asked for that.
  bool could_narrow() const { return unsupported_reason_.empty() && whole_reason_.empty(); }

 private:
  struct Seen {
    tools::Journal::Entry entry;
    // It has failed, or has run where something failed that no unit answers for.
    bool doubted = false;
    // Nothing if its adapter attached a file that could not be kept.
    std::optional<Digest> attachment;
    // The keyed contexts that it was reused by, in any command.
    Strings intact;
    // It was reused by one in a run that is not trusted, so no new pass is kept.
    bool is_partly_known = false;
  };

  const UnitResult* planned(const std::string& unit, const UnitPlan* plan) const;
  std::string shortfall_of(const tools::Journal& journal) const;
  void add(tools::Journal::Entry entry, bool trusted, const std::string& folder);
  std::optional<size_t> owner_of(const RepoPath& file) const;

  const Session& session_;
  const Plan& plan_;
  std::vector<size_t> members_;
  // All the projects of the members' batch, by path. Empty for a project with none.
  std::map<RepoPath, size_t, std::less<>> by_path_;
  tools::UnitJob job_;
  UnitAttachments attachments_{session_};
  UnitCode code_;
  // By member: the code and the files to load of all its answers.
  std::map<size_t, UndecidedUnits::Answer> answers_;
  std::map<std::string, UnitResult> answered_;
  std::map<std::string, Seen> seen_;
  // Why nothing may be recorded.
  std::string unsupported_reason_;
  // Why nothing was left out, though all may be recorded.
  std::string whole_reason_;
  std::vector<ProcessReport> process_changes_;
  // The job's files are a slice of --budget's. Until an adapter takes the job, all tests have run.
  bool is_slice_ = false;
  bool has_taken_job_ = false;
  bool claims_build_ = true;
  bool isolates_ = true;
  // A member has several commands, and a unit has passed only if it has in each.
  bool has_several_runs_ = false;
  // One of them failed, perhaps before it came to a unit that passed in another.
  bool lacks_a_run_ = false;
};

}  // namespace testwake::engine
