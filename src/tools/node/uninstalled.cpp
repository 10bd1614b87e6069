// Declared packages that no node_modules has.
#include "parts.hpp"
#include "script_lines.hpp"

namespace testwake::tools::node {

std::optional<Uninstalled> uninstalled(const Disk& disk, const Project& project,
                                       const Strings& /*package_folders*/) {
  Installation installation = installation_for(disk.tree, project.path);
  // A workspace need not have a lockfile.
  if (!installation_in(disk.tree, read_package(disk.tree, installation.folder))) {
    for (const auto above : path::ancestors(project.path)) {
      if (read_package(disk.tree, above).root.has("workspaces")) installation.folder = above;
    }
  }
  // Plug'n'Play keeps packages in archives, and its map is the sign of an install.
  if (files::is_file(path::join(path::join(disk.root, installation.folder), ".pnp.cjs")))
    return std::nullopt;
  Uninstalled missing{.command = {installation.manager + " install", installation.folder}};
  for (const auto& folder : {project.path, installation.folder}) {
    const Manifest manifest = read_package(disk.tree, folder);
    const std::string inside = path::any_file_in(path::join(disk.root, folder));
    for (const auto* table : {"dependencies", "devDependencies"}) {
      for (const auto& wanted : manifest[table].items()) {
        const auto has_it = [&](std::string_view above) {
          return files::is_folder(path::join(above, "node_modules/" + wanted.key()));
        };
        if (!manifest["optionalDependencies"].has(wanted.key()) &&
            std::ranges::none_of(path::ancestors(inside), has_it))
          missing.packages.push_back(wanted.key());
      }
    }
  }
  return missing;
}

}  // namespace testwake::tools::node
