// What the records of a project's units say to `why` and `related`.
#pragma once

#include "testwake/engine/fingerprinter.hpp"
#include "testwake/model/related.hpp"

namespace testwake::engine {

// The units that `test` names: by name or file, from the root, the project or the working folder.
// Each with the way to what makes it run, else to a file of the plan's change. Empty if it names
// no unit that has a record.
std::vector<UnitTrail> explain_units(const Session& session, Fingerprinter& fingerprinter,
                                     const Plan& plan, size_t project, const std::string& test);

struct RecordedTest {
  // A test file, or a package's folder.
  RepoPath file;
  // All its units have records, and nothing that they read has changed but the files asked about.
  bool is_up_to_date = false;
  // The way to one of those files, ending with it. Empty if it reads none.
  Strings chain;
};

// Sorted by file.
std::vector<RecordedTest> recorded_tests(const Session& session, Fingerprinter& fingerprinter,
                                         size_t project, const AskedFiles& files);

}  // namespace testwake::engine
