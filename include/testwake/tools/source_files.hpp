// What tools' conventions say of a file.
#pragma once

#include <optional>
#include <string_view>
#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

// In a language whose imports the source scan follows.
bool is_source(std::string_view file);
// The unit that a runner would make of a file with this name: the file, or its folder as shown.
std::optional<RepoPath> unit_of_test_file(const RepoPath& file);
// A file that stands for the package which a traced process worked on.
RepoPath manifest_of_compiled(const FileTree& tree, const RepoPath& folder);

}  // namespace testwake::tools
