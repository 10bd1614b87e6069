// Tells from a batch's output and report how each of its members did.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "testwake/base/files.hpp"
#include "testwake/model/result.hpp"
#include "testwake/model/workspace.hpp"
#include "testwake/tools/launch.hpp"

namespace testwake::tools {

// A run that has ended.
struct Invocation {
  ChunkSource log;
  int exit_code = 0;
  // Absolute.
  std::string folder;
  // What the runner wrote when given report_arguments(), if anything.
  std::string report;
};

// Members are named by Membership::label. Runners that write a report name test files instead.
struct Blame {
  Strings failed;
  // Packages that did not compile, so that whatever depends on them fails too.
  Strings broken;
  // The runner's own summary shows that it ran everything, and that all else passed.
  bool others_passed = false;
  // Those that the runner says have passed, and those that it left out because another failed.
  Strings passed;
  Strings skipped;
  // By absolute path. `ran_files` is nothing unless every file that ran is known.
  Strings failed_files;
  std::optional<Strings> ran_files;
};

// A project that an invocation names only so that the members are built as they are in a full run.
// It need not belong to the batch.
struct Companion {
  size_t project = 0;
  // As in Membership.
  std::string words;
  std::string label;
};

struct Companions {
  std::vector<Companion> (*find)(const Workspace&, const FileTree&, const Batch&,
                                 const std::vector<size_t>& members) = nullptr;
  // What keeps the tests of the members with these labels from running; nothing if it cannot be
  // done.
  Strings (*skipping_options)(const Strings& labels, const Environment&,
                              const ScratchPaths&) = nullptr;
  bool (*refuses_options)(const Result&) = nullptr;
  // As in "it takes WHAT from a companion".
  std::string_view what_they_give;
};

// Where a command is to run.
struct CallSite {
  // Absolute.
  const std::string& root;
  const Environment& environment;
  // What the user adds to every test command.
  const Strings& arguments;
};

// Null for a runner that needs none.
const Companions* companions_of(std::string_view runner);
// Whether each process that runs a member's tests shows whose they are.
bool marks_test_processes(std::string_view runner);
// The runner that words added to the command reach, if asking it for a report displaces none of the
// project's own. Else empty.
std::string runner_to_ask(const CallSite& site, const Command& command);

bool writes_report(std::string_view runner);
// Whether a run for one member can fail in the tests of another.
bool tests_dependencies(std::string_view runner);
// What asks the runner for a report in `file`. Nothing if `given`, the user's own arguments, send
// that report elsewhere.
Strings report_arguments(std::string_view runner, const std::string& file, const Strings& given);
// Whether the exit code only says that there was no test to run.
bool means_no_tests(std::string_view runner, int exit_code);
// Empty if the output does not say.
Blame read_blame(std::string_view runner, const Invocation& invocation);
// With these, the runner only prints test files' absolute paths. `file` is in a scratch folder.
Strings listing_arguments(std::string_view runner, const std::string& file);

}  // namespace testwake::tools
