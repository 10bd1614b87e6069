// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::cargo {

Ecosystem ecosystem();
Lock read_cargo_lock(const Source& source);
Lock read_cargo_workspace(const Source& source);
Runner cargo_runner();
LogReader log_reader(std::vector<FoundCase>& found);
Companions companions();
CaseOwners case_owners(const Workspace& workspace, const FileTree& tree,
                       const std::vector<size_t>& members);
ReadRules reads();

}  // namespace testwake::tools::cargo
