// A run or a graph as one page that needs nothing else.
#pragma once

#include "testwake/model/summary.hpp"
#include "testwake/report/masker.hpp"
#include "testwake/report/recorder.hpp"

namespace testwake::report {

std::string run_html(const Plan& plan, const Outcome& outcome, const Summary& summary,
                     const Recording& recording, const Masker& mask);
// The shards' reports hold no commands and no edges. `checked_out` gives them, if it is not null.
std::string merged_html(const ChangeSet& changes, const Summary& summary,
                        const Workspace* checked_out, const Masker& mask);
std::string graph_html(const Workspace& workspace, const Masker& mask);

}  // namespace testwake::report
