// A folder's `test` task, by the first task runner that has one.
#pragma once

#include <optional>
#include <string>
#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

// As TaskRunner::test_line.
std::optional<std::string> test_task_line(const FileTree& tree, const RepoPath& folder);

}  // namespace testwake::tools
