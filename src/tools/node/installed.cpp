#include "parts.hpp"

namespace testwake::tools::node {
namespace {

Strings package_names(const std::string& node_modules, const Strings& entries) {
  Strings names;
  for (const auto& name : entries) {
    if (!name.starts_with('@') && !name.starts_with('.')) names.push_back(name);
    if (!name.starts_with('@')) continue;
    for (const auto& inner : files::names_in(path::join(node_modules, name))) {
      names.push_back(path::join(name, inner));
    }
  }
  return names;
}

Digest node_modules(Disk& disk, const std::string& folder) {
  const Strings entries = files::names_in(folder);
  const Strings names = package_names(folder, entries);
  if (names.empty()) return {};
  Hasher hasher;
  for (const std::string_view record :
       {".package-lock.json", ".pnpm/lock.yaml", ".yarn-state.yml", ".yarn-integrity"}) {
    const bool may_exist = contains(entries, record.substr(0, record.find('/')));
    hasher.field(may_exist ? disk.digest_of(path::join(folder, record)).raw() : "");
  }
  for (const auto& name : names) {
    const std::string package = path::join(folder, name);
    const auto link = files::link_target(package);
    const std::string target = link ? path::join(path::parent(package), *link) : "";
    hasher.field(name);
    // A link to a package of the workspace: the graph says who is affected by its files.
    if (link && disk.tree.has_file(path::relative(target + "/package.json", disk.root))) {
      hasher.field(path::relative(target, disk.root));
    } else {
      hasher.field(disk.digest_of(package + "/package.json").raw());
    }
  }
  return hasher.finish();
}

}  // namespace

ProgramRules programs() {
  return {.known = {{.names = {"node", "bun", "deno"}},
                    {.names = {"npm", "npx", "pnpm", "yarn"}, .needs = {"node"}}},
          .version_managers = {"volta-shim"},
          .version_files = {".nvmrc"},
          .release_files = {"package.json"},
          .script_folders = {"/node_modules/"},
          // Yarn 1's, and that of later versions.
          .forwarding_folders = {"/yarn--", "/xfs-"},
          // Volta pins versions in package.json.
          .paths_by_folder = {".volta", ":node_modules"},
          .offline = {{"COREPACK_ENABLE_NETWORK", "0"}}};
}

InstallRules install_rules() {
  return {.toolchain = {"node"},
          .program = "node",
          .packages_beside =
              [](Disk& disk, const std::string& folder) {
                return disk.once(folder + "/node_modules", node_modules);
              },
          .uninstalled = uninstalled};
}

}  // namespace testwake::tools::node
