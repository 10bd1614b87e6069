#include "../../tool.hpp"
#include "testwake/tools/lockfiles.hpp"

namespace testwake::tools {

void add_joint_resolutions(Workspace& workspace, const FileTree& tree) {
  for (const Tool& tool : all_tools()) {
    if (tool.joint_resolution.add != nullptr) tool.joint_resolution.add(workspace, tree);
  }
}

bool is_joint(const Resolution& resolution) {
  return std::ranges::any_of(all_tools(), [&](const Tool& tool) {
    return tool.joint_resolution.add != nullptr && tool.joint_resolution.name == resolution.file;
  });
}

std::vector<size_t> jointly_resolved_by(const Workspace& workspace, const RepoPath& file) {
  std::vector<size_t> found;
  for (const Tool& tool : all_tools()) {
    if (tool.joint_resolution.projects_touched_by == nullptr) continue;
    const auto more = tool.joint_resolution.projects_touched_by(workspace, file);
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

}  // namespace testwake::tools
