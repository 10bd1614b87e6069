// Whether tests in the work tree can speak for a commit that is being pushed.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

// Files that are not as in the commit, each with projects of which it is an input. The search ends
// once it has more than kMostDiscrepancies.
using Discrepancies = std::map<RepoPath, Strings>;
inline constexpr size_t kMostDiscrepancies = 10;

// Empty unless Request::commit can go without a plan.
std::string why_it_needs_no_tests(const Place& place, const Request& request,
                                  const Environment& environment);

// For the projects that Request::commit selects, by the reads that are known now. Throws Error.
Discrepancies uncommitted_inputs(const Session& session, const Plan& plan);
// The work tree as a checkout of Request::commit would leave it. Nothing if the two differ in a
// file that tools read for themselves, since only a real checkout shows what follows from that.
std::optional<git::WorkTree> supposed_checkout(const Session& session);
// Whether a run is worth its time, since it may show that no test reads these files.
bool may_prove_unread(const Session& session, const Discrepancies& found);
// For submodules, and files outside a sparse checkout, that the commit changes.
Discrepancies changes_not_checked_out(const Session& session, const Plan& plan);
// For files that someone else has edited while those projects were tested.
Discrepancies inputs_edited_meanwhile(const Session& session, const Plan& plan,
                                      const Outcome& outcome);
// What those projects' tests read in their own folders that git ignores, and nothing accounts for.
Strings ignored_files_read(const Session& session, const Plan& plan);

}  // namespace testwake::engine
