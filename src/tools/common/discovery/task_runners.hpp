// A folder's `test` task, by the first task runner that has one.
#pragma once

#include <optional>
#include <string>
#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

// As TaskRunner::test_line and TaskRunner::plain_recipe.
std::optional<std::string> test_task_line(const FileTree& tree, const RepoPath& folder);
std::optional<std::string> plain_test_task(const FileTree& tree, const RepoPath& folder);

}  // namespace testwake::tools
