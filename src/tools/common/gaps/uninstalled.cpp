#include "testwake/tools/uninstalled.hpp"

#include <fmt/format.h>

#include "../../tool.hpp"

namespace testwake::tools {

Finding uninstalled_dependencies(const Workspace& workspace, const Disk& disk,
                                 const std::function<Strings(const Project&)>& package_folders_of) {
  constexpr size_t kMostNamed = 5;
  std::map<std::string, Strings> by_cure;
  for (const auto& project : workspace.projects) {
    for (const Tool& tool : all_tools()) {
      if (tool.installation.uninstalled == nullptr || project.tests.empty() ||
          !contains(project.types, tool.type()))
        continue;
      const auto missing =
          tool.installation.uninstalled(disk, project, package_folders_of(project));
      if (!missing || missing->packages.empty()) continue;
      Strings& names = by_cure[one_line({missing->command}, "")];
      names.insert(names.end(), missing->packages.begin(), missing->packages.end());
    }
  }
  Finding finding{
      "uninstalled-dependency",
      true,
      "Dependencies that are not installed",
      {},
      "Run those commands from the workspace's root, or activate the environment that has them."};
  for (auto& [cure, names] : by_cure) {
    sort_unique(names);
    finding.details.push_back(fmt::format("{}: `{}`", text::summarize(names, kMostNamed), cure));
  }
  return finding;
}

}  // namespace testwake::tools
