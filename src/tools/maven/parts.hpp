// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::maven {

Ecosystem ecosystem();
std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages);
// By POM: the usual command of each project that Maven builds when it is started in `folder`.
std::map<RepoPath, Command> modules_of_reactor(const FileTree& tree, const RepoPath& folder);
// Options that keep extensions which cache results from answering in the tests' place.
std::string cache_switches(const FileTree& tree, std::string_view folder);
Adapter maven_adapter();
Runner maven_runner();
ReadRules reads();

}  // namespace testwake::tools::maven
