// Finds the tasks that toolchains' own files define.
#pragma once

#include <vector>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"
#include "testwake/model/task_source.hpp"

namespace testwake::tools {

// The tree must outlive them.
TaskSources task_sources(const FileTree& tree);

// Adds the packages and links that only a task runner's files tell of.
void add_task_packages(const FileTree& tree, std::vector<Package>& packages);

}  // namespace testwake::tools
