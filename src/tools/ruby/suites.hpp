// Which tests a folder has, and the commands that run them.
#pragma once

#include "../common/discovery/survey.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools::ruby {

// Whether suites_of() needs to see the file.
bool may_be_test(std::string_view file);
// A command for each kind of tests among the folder's files; nothing for one that it cannot run.
std::vector<std::optional<Command>> suites_of(const FileTree& tree, const RepoPath& folder,
                                              const Files& files);
// What compiles a native extension.
std::optional<Command> build_of(const FileTree& tree, const RepoPath& folder);
std::string default_test(const FileTree& tree, const RepoPath& folder);

}  // namespace testwake::tools::ruby
