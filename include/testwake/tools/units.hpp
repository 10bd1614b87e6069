// Running a part of a project's tests, through the adapter of its runner.
//
// The command stays as it is. An adapter joins it through the environment, finds its job in a
// folder, leaves out the units that the job skips, runs every other, and keeps a journal. So a
// unit that testwake does not know of always runs. docs/development/adapters.md has the formats.
#pragma once

#include <map>
#include <optional>

#include "testwake/model/code_use.hpp"
#include "testwake/model/reads.hpp"
#include "testwake/model/shard.hpp"
#include "testwake/model/units.hpp"
#include "testwake/process/shell_run.hpp"

namespace testwake::tools {

struct UnitJob {
  // Absolute. Units' names and files start from here.
  std::string root;
  Unit unit = Unit::File;
  // These three are sorted.
  Strings reused;
  std::vector<RepoPath> reused_files;
  // If there are any, units of other files need not run.
  std::vector<RepoPath> only;
  std::optional<UnitShare> share;
  // The files that reused units have read, and that are as they were then.
  std::vector<RepoPath> held;
  // The folders whose names the reused units of every project are known to depend on.
  std::vector<RepoPath> listed;
  // By reused unit: the file with its attachment, from the job's folder.
  std::map<std::string, std::string> attachments;
  // The folders of all the projects of the batch, also those that are not being tested.
  std::vector<RepoPath> batch;
  // testwake has made the command from the suite's, by adding filters for some of those projects.
  bool is_filtered = false;
  // No test that shares the process is left out, now or on the strength of this run.
  bool alone = false;
  // The folders of a batch's projects, if its tests are left out only project by project.
  std::vector<RepoPath> members;
  // Keyed contexts whose reads are unchanged: of the reused units, and of others. Both are sorted.
  Strings reused_keys;
  Strings intact;
  // The rest is for outlines. See docs/development/outlines.md.
  bool records_code = false;
  // A folder that outlasts the run. Absolute, or empty.
  std::string memory;
  std::vector<WantedOutline> wanted_outlines;
  // Sorted.
  Strings undecided;

  // The journal's word for a unit that need not run; empty if it has to.
  std::string_view skip_reason(const std::string& name, const RepoPath& file) const;
  // The same for an adapter that has keyed contexts: "reused" takes this one to be unchanged.
  std::string_view skip_reason(const std::string& name, const RepoPath& file,
                               const std::string& keyed) const;
  bool skips_any() const {
    return !reused.empty() || !intact.empty() || !undecided.empty() || !only.empty() || share;
  }
};

// Why a job may have no journal.
inline constexpr std::string_view kAdapterNotLoaded =
    "no runner loaded its adapter; it ended first, or the command sets PYTHONPATH or PATH";

struct Journal {
  struct Entry {
    UnitResult unit;
    // What its marks call it.
    std::string context;
    // The file to keep with its pass, from the job's folder. Empty if there is none.
    std::string attachment;
    // It is an exception to `isolates`.
    bool shares_process = false;
    // The keyed contexts whose earlier passes stand for it, or for a part of it.
    Strings intact;
    // All the code that it ran has been reported.
    bool has_code = false;
  };

  struct Outline {
    // Its file, absolute or from the job's folder.
    std::string path;
    std::string id;
    WantedOutline of;
    std::string reader;
    // The loader's.
    std::optional<std::string> context;
  };

  struct Ran {
    std::string context;
    // An outline's.
    std::string id;
    CodeUse use;
    // Why every byte counts; empty if not.
    std::string doubt;
  };

  // Whose adapter took the job; empty if none did.
  std::string runner;
  // Why what it says must not be recorded.
  std::string declined;
  // Why it ran every unit, whatever the job said.
  std::string whole;
  // Sorted by name.
  std::vector<Entry> entries;
  // Of UnitJob::reused_files, those that the runner came to.
  std::vector<RepoPath> reused_files;
  std::vector<ProcessReport> changes;
  std::vector<Outline> outlines;
  std::vector<Ran> ran;
  bool ended = false;
  // Nothing failed but the units that are said to.
  bool explained = false;
  // The contexts have claimed all that they take from the build, so no other need count it.
  bool claims_build = false;
  // Each unit has a process or a module registry of its own.
  bool isolates = false;
};

struct Recognition {
  // The adapters that may come to be needed.
  Strings adapters;
  // Why there are none.
  std::string unsupported_reason;
  // Its runner has no unit below the project.
  bool is_one_unit = false;
  // As in Adapter, for all of them.
  bool joins_runs = false;
};

// Follows the line through package scripts, Makefiles and script files. Folders are absolute.
Recognition recognise(const std::string& line, const std::string& folder, const std::string& root);
// Fills the empty `folder`, and makes `run` lead to it. Throws Error.
void hand_over(const UnitJob& job, const Strings& chosen, const std::string& folder,
               process::ShellRun& run);
Journal read_journal(const std::string& folder);
// Tells the adapter that has sent the mark `judge` what the job reuses now. Throws Error.
void write_answer(const UnitJob& job, const std::string& folder);
// The command by which an interpreter prints outlines, with its files in `folder`. Empty if no
// adapter knows that interpreter.
Strings outliner_for(const std::string& reader, const std::string& folder);

// The exit code, if this process was started in place of a runner. `arguments` start with its name.
std::optional<int> run_as_shim(const Strings& arguments, const Environment& environment);

}  // namespace testwake::tools
