// The tests that a change reaches, and that the repository's suite does not run.
#pragma once

#include "testwake/model/plan.hpp"

namespace testwake::report {

// One line for what is left out, and one for each command that runs whole over other projects.
// `results` has one for each goal.
Strings about_unrun_tests(const Plan& plan, const std::vector<Result>& results);

}  // namespace testwake::report
