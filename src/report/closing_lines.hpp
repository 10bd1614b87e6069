// What a run says just above its tally.
#pragma once

#include "testwake/model/plan.hpp"

namespace testwake::report {

// What was replayed and reused, in tests and in time. Empty if nothing was.
std::string about_savings(const Outcome& outcome);
// What is left, and how much the part that ran is worth. Empty unless --budget ended the run.
Strings about_spent_budget(const Plan& plan, const Outcome& outcome);

}  // namespace testwake::report
