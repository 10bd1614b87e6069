#include "workspace_loading.hpp"

#include <fmt/core.h>

#include <set>

#include "testwake/base/glob.hpp"
#include "testwake/config/registry_reader.hpp"
#include "testwake/graph/assemble.hpp"
#include "testwake/model/project_index.hpp"
#include "testwake/sources/link.hpp"
#include "testwake/sources/release_tools.hpp"
#include "testwake/tools/discover.hpp"
#include "testwake/tools/lockfiles.hpp"
#include "testwake/tools/unknown_suites.hpp"

namespace testwake::engine {
namespace {

std::vector<RepoPath> suites_without_a_project(const Workspace& workspace, const Registry& registry,
                                               const FileTree& tree) {
  if (!registry.discover) return {};
  const ProjectIndex index(workspace.projects);
  const GlobSet ignore(workspace.ignore);
  std::set<std::string_view> told_how;
  for (const auto& entry : registry.entries) {
    if (entry.test) told_how.insert(entry.name.text);
  }
  std::vector<RepoPath> manifests = tools::unknown_suites(tree);
  std::erase_if(manifests, [&](const RepoPath& manifest) {
    // Deeper inside a project, it is that project's own business.
    const auto is_seen_to = [&](size_t holder) {
      const Project& project = workspace.projects[holder];
      return told_how.contains(project.name) ||
             (!project.path.empty() && project.path != path::parent(manifest));
    };
    return ignore.matches(manifest) || std::ranges::any_of(index.around(manifest), is_seen_to);
  });
  return manifests;
}

}  // namespace

Registry load_registry(std::string_view content, const Strings& more_ignored) {
  Registry registry = config::read_registry(content);
  registry.source = content;
  for (const auto& glob : more_ignored) {
    registry.ignore.push_back(path::join("", text::replace_all(glob, "\\", "/")));
  }
  const Strings types = tools::type_names();
  for (auto& entry : registry.entries) {
    if (!entry.type) continue;
    if (contains(types, entry.type->text)) {
      entry.type->text = tools::canonical_type(entry.type->text);
    } else if (!entry.test) {
      // With a command of its own, a project may call its type anything.
      fail_in_registry(entry.type->line,
                       fmt::format("the type '{}' has no usual test command; give one as `test`.{}",
                                   entry.type->text, text::suggestion(entry.type->text, types)));
    }
  }
  return registry;
}

Workspace load_workspace(const FileTree& tree, const Registry& registry,
                         sources::ScanCache& scans) {
  std::vector<Package> packages = tools::discover(tree);
  sources::drop_release_tools(packages, tree, scans);
  Workspace workspace = graph::assemble(packages, registry, tree,
                                        [&](const std::string& type, const RepoPath& folder) {
                                          return tools::default_test(type, tree, folder);
                                        });
  sources::link(workspace, packages, registry, tree, scans);
  graph::merge_edges(workspace);
  tools::narrow_lockfiles(workspace, packages, tree, tools::type_names());
  tools::add_joint_resolutions(workspace, tree);
  workspace.unknown_suites = suites_without_a_project(workspace, registry, tree);
  return workspace;
}

}  // namespace testwake::engine
