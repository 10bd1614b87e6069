#include "workspace_loading.hpp"

#include <fmt/format.h>

#include "testwake/config/registry_reader.hpp"
#include "testwake/graph/assemble.hpp"
#include "testwake/graph/tasks.hpp"
#include "testwake/sources/link.hpp"
#include "testwake/sources/release_tools.hpp"
#include "testwake/tools/discover.hpp"
#include "testwake/tools/lockfiles.hpp"
#include "testwake/tools/tasks.hpp"
#include "workspace_leftovers.hpp"

namespace testwake::engine {
namespace {

void check_types(Registry& registry) {
  Strings types = tools::type_names();
  Strings made_up;
  for (auto* tables : {&registry.entries, &registry.globs}) {
    for (auto& entry : *tables) {
      if (!entry.type) continue;
      std::string& type = entry.type->text;
      // With a command of its own, a project may call its type anything.
      if (!contains(types, type) && !entry.test) {
        fail_in_registry(
            entry.type->line,
            fmt::format("the type '{}' has no usual test command; give one as `test`.{}", type,
                        text::suggestion(type, types)));
      }
      if (contains(types, type)) type = tools::canonical_type(type);
      made_up.push_back(type);
    }
  }
  types.insert(types.end(), made_up.begin(), made_up.end());
  for (auto& defaults : registry.defaults) {
    std::string& type = defaults.name.text;
    if (!type.empty() && !contains(types, type)) {
      fail_in_registry(defaults.name.line, fmt::format("there is no type '{}'.{}", type,
                                                       text::suggestion(type, types)));
    }
    if (!type.empty()) type = tools::canonical_type(type);
  }
}

}  // namespace

Registry load_registry(std::string_view content, const Strings& more_ignored, bool for_tasks) {
  Registry registry = config::read_registry(content);
  registry.source = content;
  registry.for_tasks = for_tasks;
  for (const auto& glob : more_ignored) {
    registry.ignore.push_back(path::join("", text::replace_all(glob, "\\", "/")));
  }
  check_types(registry);
  return registry;
}

Workspace load_workspace(const FileTree& tree, const Registry& registry, sources::ScanCache& scans,
                         const std::optional<Strings>& lockfiles) {
  std::vector<Package> packages = tools::discover(tree);
  adopt_loose_tests(tree, registry, packages);
  sources::drop_release_tools(packages, tree, scans);
  if (registry.for_tasks) tools::add_task_packages(tree, packages);
  Workspace workspace = graph::assemble(
      packages, registry, tree,
      [&](const std::string& type, const RepoPath& folder) {
        return tools::default_test(type, tree, folder);
      },
      [&](Workspace& assembled) {
        const auto is_build = [](const RegistryTask& task) { return task.name.text == kBuildTask; };
        if (std::ranges::any_of(registry.tasks, is_build))
          graph::apply_build_table(assembled, registry, tools::task_sources(tree));
        sources::link(assembled, packages, registry, tree, scans);
      });
  tools::narrow_lockfiles(workspace, packages, tree, tools::type_names(), lockfiles);
  tools::narrow_ecosystem_files(workspace, tree);
  tools::add_joint_resolutions(workspace, tree);
  note_leftover_tests(tree, registry, workspace);
  if (!registry.for_tasks)
    graph::add_steps(workspace, registry, [&] { return tools::task_sources(tree); });
  return workspace;
}

}  // namespace testwake::engine
