// What `batch` says, to people and to programs.
#pragma once

#include "testwake/formats/node.hpp"
#include "testwake/model/branches.hpp"
#include "testwake/report/terminal.hpp"

namespace testwake::report {

// The line before a run. `only` is null for all that the merge affects.
std::string about_trial(const BranchVerdicts& batch, const std::vector<size_t>& merged,
                        const FailedTests* only);
void show_branches(Terminal& terminal, const BranchVerdicts& batch, bool had_setup);
// `run` is the report of the last whole run, or null.
formats::Node with_branches(formats::Node run, const BranchVerdicts& batch, int exit_code);

}  // namespace testwake::report
