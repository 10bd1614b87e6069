#pragma once

#include <optional>
#include <string>

#include "rules.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/task_source.hpp"

namespace testwake::tools {
class StepSource;
}

namespace testwake::tools::make {

inline constexpr std::string_view kType = "make";

Rules read_rules(const FileTree& tree, const RepoPath& folder);
std::unique_ptr<StepSource> open_steps(const FileTree& tree);

// The targets of the folder's Makefile, and of the files that it includes, that do something.
Strings working_targets(const FileTree& tree, const RepoPath& folder);
std::string target_line(const FileTree& tree, const RepoPath& folder, const std::string& target);
std::unique_ptr<TaskSource> open_tasks(const FileTree& tree);

// The line that runs the `test` target of the folder's Makefile, if it has one.
std::optional<std::string> make_test_line(const FileTree& tree, const RepoPath& folder);

}  // namespace testwake::tools::make
