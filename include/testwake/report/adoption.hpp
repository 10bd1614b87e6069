// What `replay`, `doctor` and `init` show to a team that is taking testwake up.
#pragma once

#include <vector>

#include "testwake/model/finding.hpp"
#include "testwake/model/replay.hpp"
#include "testwake/model/workspace.hpp"
#include "testwake/report/terminal.hpp"
#include "testwake/tools/gaps.hpp"

namespace testwake::report {

void show_replay(Terminal& terminal, const Replay& replay, bool with_commits);
void show_findings(Terminal& terminal, const std::vector<Finding>& findings, bool in_full);
// A registry.toml that changes nothing until a line is uncommented.
std::string starter_registry(const Workspace& workspace, const tools::Gaps& gaps);

}  // namespace testwake::report
