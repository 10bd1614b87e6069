// Whether tests in the work tree can speak for a commit that is being pushed.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

struct Discrepancy {
  std::string project;
  // One of its inputs that is not as in the commit.
  RepoPath file;
};

// For the projects that Request::commit selects. Throws Error.
std::vector<Discrepancy> discrepancies_before(const Session& session, const Plan& plan);
// For submodules, and files outside a sparse checkout, that the commit changes.
std::vector<Discrepancy> changes_not_checked_out(const Session& session, const Plan& plan);
// For files that someone else has edited while those projects were tested.
std::vector<Discrepancy> discrepancies_after(const Session& session, const Plan& plan,
                                             const Outcome& outcome);

}  // namespace testwake::engine
