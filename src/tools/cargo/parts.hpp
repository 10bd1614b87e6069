// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::cargo {

Ecosystem ecosystem();
std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages);
Lock read_cargo_lock(const Source& source);
Lock read_cargo_workspace(const Source& source);
Runner cargo_runner(std::string_view name);
Runner nextest_runner(std::string_view name);
LogReader log_reader(std::vector<FoundCase>& found);
Companions companions();
CaseOwners case_owners(const Workspace& workspace, const FileTree& tree,
                       const std::vector<size_t>& members);
ReadRules reads();

}  // namespace testwake::tools::cargo
