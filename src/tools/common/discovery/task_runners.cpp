#include "task_runners.hpp"
#include "../../tool.hpp"

namespace testwake::tools {

std::optional<std::string> test_task_line(const FileTree& tree, const RepoPath& folder) {
  for (const Tool& tool : all_tools()) {
    if (tool.task_runner.test_line == nullptr) continue;
    if (auto line = tool.task_runner.test_line(tree, folder)) return line;
  }
  return std::nullopt;
}

}  // namespace testwake::tools
