// Members that a workspace still lists after they were deleted.
#pragma once

#include "testwake/model/file_tree.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools {

// Whether no checkout has this file or folder. One that git ignores may be generated, and one in a
// submodule or outside the workspace cannot be seen.
bool is_gone(const FileTree& tree, const RepoPath& place);

// The Package::problem of a manifest that lists `place`.
std::string gone_member(const Origin& list, const RepoPath& place);

}  // namespace testwake::tools
