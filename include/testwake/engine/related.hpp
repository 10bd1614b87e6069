// The test files that reach some files.
#pragma once

#include "testwake/engine/fingerprinter.hpp"
#include "testwake/model/related.hpp"

namespace testwake::engine {

// Paths are written from the working folder, and may end in `:LINE`. Throws Error for one that is
// empty or outside the repository.
AskedFiles files_meant(const Session& session, const Strings& written);

// By imports and path literals alone. `files` are sorted, and need not exist.
Related scan_related(const Session& session, std::vector<RepoPath> files);

// The same, with what records add and rule out.
Related find_related(const Session& session, Fingerprinter& fingerprinter, const AskedFiles& asked);

// The request that runs those tests. Throws Error if there are some, and no project holds any.
Request request_for(const Session& session, const Related& related);

// For a test with no record, its way to the plan's change by the scan.
UnitTrail scanned_trail(const Session& session, const Plan& plan, size_t project,
                        const std::string& test);

}  // namespace testwake::engine
