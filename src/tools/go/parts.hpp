// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::go {

Ecosystem ecosystem();
std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages);
LogReader log_reader(std::vector<FoundCase>& found);
Adapter go_adapter();
ReadRules reads();
// Keeps Go's result cache, which misses what child processes read, from answering for a test.
void rerun_tests(Environment& environment);
// What `go env -w` has set.
Digest saved_settings(Disk& disk, const std::string& home);

}  // namespace testwake::tools::go
