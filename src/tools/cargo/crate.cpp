#include "crate.hpp"

namespace testwake::tools::cargo {

Crate Crate::read(const FileTree& tree, const RepoPath& folder) {
  Crate crate{folder, Manifest::read(tree, folder, "Cargo.toml")};
  Manifest& manifest = crate.manifest;
  for (const auto* key : {"package", "workspace", "target", "patch"}) {
    manifest.expect_map(manifest[key]);
  }
  for (const auto& [table, platform] : formats::cargo::tables_of(manifest.root))
    manifest.expect_map(*table);
  if (crate.name().empty() && !crate.is_virtual()) {
    keep_first(manifest.problem, manifest.file + ":1: it names no package and has no [workspace]");
  }
  crate.members.include(manifest, manifest["workspace"]["members"]);
  crate.members.exclude(manifest, manifest["workspace"]["exclude"]);
  return crate;
}

Declaration Crate::declaration_of(const Dependency& dependency, const Crate& root) const {
  return {dependency.declaration(root.manifest.root), dependency.package(root.manifest.root),
          dependency.is_inherited() ? root.path : path};
}

std::vector<const Node*> Crate::target_paths() const {
  std::vector<const Node*> paths{&manifest["lib"]["path"], &manifest["package"]["build"]};
  for (const auto* kind : {"bin", "test", "bench", "example"}) {
    for (const auto& target : manifest[kind].items()) paths.push_back(&target["path"]);
  }
  std::erase_if(paths, [](const Node* written) { return !written->is_string(); });
  return paths;
}

}  // namespace testwake::tools::cargo
