// The packages that only a task runner's files, or only tasks, make projects.
#include "../../common/discovery/folder_index.hpp"
#include "../parts.hpp"
#include "../root_run.hpp"
#include "nx.hpp"
#include "testwake/base/error.hpp"

namespace testwake::tools::node {

void add_task_packages(const FileTree& tree, std::vector<Package>& packages) {
  // A listed fixture has no tests, but it may have any other task.
  const Members members = read_members(tree);
  for (auto& package : packages) {
    const auto member = members.find(package.path);
    if (package.type == "node" && member != members.end() && member->second.is_live &&
        !member->second.listed_by.empty() && !package.suite) {
      package.is_project = true;
    }
  }
}

void add_nx_packages(const FileTree& tree, std::vector<Package>& packages) {
  const Members members = read_members(tree);
  std::optional<Nx> read;
  try {
    read.emplace(tree, members);
  } catch (const Error&) {
    // Reading the root's suite meets the same error, and reports it.
    return;
  }
  const Nx& nx = *read;
  for (const auto& [folder, project] : nx.projects()) {
    if (folder == project.root) continue;
    auto package = std::ranges::find(packages, folder, &Package::path);
    if (package == packages.end()) {
      package = packages.insert(
          package,
          {.type = "node", .path = folder, .name = project.name, .manifest = project.file});
    }
    package->is_project = true;
    if (!project.implicit_dependencies.empty() &&
        !project.implicit_dependencies[0].starts_with('!')) {
      for (const auto& other : nx.matching(project.root, project.implicit_dependencies))
        package->links.push_back({other, {project.file}});
    }
    if (members.contains(folder)) continue;
    // No lockfile has a share for it, and it may use all that the root installs.
    for (const auto* name : {"pnpm-lock.yaml", "package-lock.json", "npm-shrinkwrap.json",
                             "yarn.lock", "bun.lock", "bun.lockb"}) {
      if (const RepoPath file = path::join(project.root, name); tree.has_file(file))
        package->references.push_back({file, {project.file}});
    }
  }
  // The test files in a folder with only a project.json were taken for those of the package above.
  const FolderIndex index(packages, &Package::path);
  for (auto& package : packages) package.has_test_files = false;
  for (const auto& file : tree.files()) {
    const auto owner = is_test_file(file.path) ? index.above(file.path) : std::nullopt;
    if (owner) packages[*owner].has_test_files = true;
  }
}

}  // namespace testwake::tools::node
