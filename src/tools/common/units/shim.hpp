// An adapter's side of a job, in a testwake that runs as a shim for a runner.
#pragma once

#include "testwake/formats/node.hpp"
#include "testwake/tools/units.hpp"

namespace testwake::tools {

// Makes the first folder of `start` and a number from 1 that is not there yet. Throws Error.
std::string make_numbered_folder(const std::string& start);

inline constexpr std::string_view kSecondRun = "its command starts more than one test run";

// A line of the journal.
struct UnitReport {
  std::string name;
  RepoPath file;
  // For a unit that one command runs several times, which of those runs this is.
  std::string part;
  // The keyed context that it is reused by.
  std::string intact;
};

class ShimContext {
 public:
  explicit ShimContext(Environment environment);

  bool has_job() const { return !folder_.empty(); }
  const std::string& folder() const { return folder_; }
  const UnitJob& job();
  // As the command gave it. A helper that is started with it gets the same context.
  const Environment& environment() const { return environment_; }
  // Without all that leads to the job, as tests have to get it.
  Environment clean_environment() const;
  // The arguments, with the path of the real program in place of its name.
  Strings with_real_program(Strings arguments) const;
  // Becomes the real program, for a call that is no test run. What that starts may still be one.
  int exec_real(const Strings& arguments) const;

  // Only the first test run of a command may take the job. Any other declines with kSecondRun.
  bool claim(std::string_view runner) const;
  // For a runner whose runs in one command all join the first: makes a folder for this run, named
  // by its number from 1. Empty if another runner has taken the job.
  std::string join_runs(std::string_view runner) const;
  // Nothing of this run may be recorded.
  void stop_recording(std::string_view reason) const;
  // Says why, and becomes the real program.
  int decline(std::string_view reason, const Strings& arguments) const;
  // Runs a program of the unit's, with a clean environment, and then marks the unit as done.
  int run_for(std::string_view context, const Strings& arguments) const;
  // `word` is "found", a skip reason or a verdict. A unit that is found has to get a verdict.
  void report(const UnitReport& unit, std::string_view word, double seconds = 0) const;
  // Keeps `file`, which lies in the job's folder, with the unit's pass.
  void attach(const std::string& unit, const std::string& file) const;
  void end(bool explained, bool claims_build = false) const;
  void append(const formats::Node& line) const;
  // Adds to the job what the journal's outlines allow to be reused, if it has asked for any.
  void ask_to_judge();

 private:
  Environment environment_;
  std::string folder_;
  std::optional<UnitJob> job_;
};

}  // namespace testwake::tools
