#include "workspace_loading.hpp"

#include <fmt/core.h>

#include "testwake/config/registry_reader.hpp"
#include "testwake/ecosystems/cargo_features.hpp"
#include "testwake/ecosystems/discover.hpp"
#include "testwake/graph/assemble.hpp"
#include "testwake/lockfiles/narrow.hpp"
#include "testwake/sources/link.hpp"
#include "testwake/sources/release_tools.hpp"

namespace testwake::engine {

Registry load_registry(std::string_view content, const Strings& more_ignored) {
  Registry registry = config::read_registry(content);
  registry.source = content;
  for (const auto& glob : more_ignored) {
    registry.ignore.push_back(path::join("", text::replace_all(glob, "\\", "/")));
  }
  const Strings types = ecosystems::type_names();
  for (auto& entry : registry.entries) {
    if (!entry.type) continue;
    if (contains(types, entry.type->text)) {
      entry.type->text = ecosystems::canonical_type(entry.type->text);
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
  std::vector<Package> packages = ecosystems::discover(tree);
  sources::drop_release_tools(packages, tree, scans);
  Workspace workspace = graph::assemble(packages, registry, tree,
                                        [&](const std::string& type, const RepoPath& folder) {
                                          return ecosystems::default_test(type, tree, folder);
                                        });
  sources::link(workspace, packages, registry, tree, scans);
  graph::merge_edges(workspace);
  lockfiles::narrow(workspace, packages, tree, ecosystems::type_names());
  ecosystems::add_unified_features(workspace, tree);
  return workspace;
}

}  // namespace testwake::engine
