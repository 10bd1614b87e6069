// An adapter's side of a job, in a testwake that stands in for a runner.
#pragma once

#include "testwake/formats/node.hpp"
#include "testwake/runners/units.hpp"

namespace testwake::runners {

inline constexpr std::string_view kSecondRun = "its command starts more than one test run";

class Duty {
 public:
  explicit Duty(Environment environment);

  bool has_job() const { return !folder_.empty(); }
  const std::string& folder() const { return folder_; }
  const UnitJob& job();
  // As the command gave it. A helper that is started with it is on the same duty.
  const Environment& environment() const { return environment_; }
  // Without all that leads to the job, as tests have to get it.
  Environment clean_environment() const;
  // The arguments, with the path of the real program in place of its name.
  Strings with_real_program(Strings arguments) const;
  // Becomes the real program, for a call that is no test run. What that starts may still be one.
  int step_aside(const Strings& arguments) const;

  // Only the first test run of a command may take the job. Any other declines with kSecondRun.
  bool claim(std::string_view runner) const;
  // Nothing of this run may be recorded.
  void stop_recording(std::string_view reason) const;
  // Says why, and becomes the real program.
  int decline(std::string_view reason, const Strings& arguments) const;
  // Runs a program of the unit's, with a clean environment, and then marks the unit as done.
  int run_for(std::string_view context, const Strings& arguments) const;
  // `word` is "found", an excuse or a verdict. A unit that is found has to get a verdict.
  void report(const std::string& name, const RepoPath& file, std::string_view word,
              double seconds = 0) const;
  void end(bool explained, bool claims_build = false) const;

 private:
  void append(const formats::Node& line) const;

  Environment environment_;
  std::string folder_;
  std::optional<UnitJob> job_;
};

// See model/marks.hpp.
namespace mark {
inline std::string of_unit(std::string_view name) { return "unit " + std::string(name); }
void work_for(std::string_view context);
void done(std::string_view context);
void need(std::string_view context, std::string_view needed);
// Claims a file that `serving` has only probed, as a read, or a folder that it has listed.
void take(std::string_view context, std::string_view place);
void read(std::string_view context, std::string_view file);
void probe(std::string_view context, std::string_view file);
void list(std::string_view context, std::string_view folder);
// For a runner that takes no wrapper: the shared process that becomes this command, in this
// folder, works for the context. The folder has no symlinks.
void start(std::string_view context, const std::string& folder, const Strings& command);
// Whoever reads or runs this file needs the context, but for this process and its children.
// The context of a folder stands for every other file that the build may have made.
void made(std::string_view context, std::string_view file);
}  // namespace mark

}  // namespace testwake::runners
