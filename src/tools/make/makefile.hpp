#pragma once

#include <optional>
#include <string>

#include "testwake/model/file_tree.hpp"

namespace testwake::tools::make {

// The line that runs the `test` target of the folder's Makefile, if it has one.
std::optional<std::string> make_test_line(const FileTree& tree, const RepoPath& folder);
// The target's recipe, if it is one command that does the same without make.
std::optional<std::string> plain_test_recipe(const FileTree& tree, const RepoPath& folder);

}  // namespace testwake::tools::make
