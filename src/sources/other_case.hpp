// Where a path leads on a file system that ignores case.
#pragma once

#include "testwake/model/file_tree.hpp"

namespace testwake::sources {

// For a place that the tree lacks: the same place with the capitals of the tree's folders and
// files, as far as it has them. The last name may lack its extension. Only A to Z are folded.
std::vector<RepoPath> in_other_case(const FileTree& tree, std::string_view place);

}  // namespace testwake::sources
