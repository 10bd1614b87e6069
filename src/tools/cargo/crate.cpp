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
  crate.members.include(tree, manifest, manifest["workspace"]["members"]);
  crate.members.exclude(manifest, manifest["workspace"]["exclude"]);
  crate.default_members.include(tree, manifest, manifest["workspace"]["default-members"]);
  return crate;
}

std::optional<Crate> Crate::workspace_above(const FileTree& tree, std::string_view folder) {
  for (;; folder = path::parent(folder)) {
    Crate crate = read(tree, RepoPath(folder));
    if (crate.is_workspace()) return crate;
    if (folder.empty()) return std::nullopt;
  }
}

bool Crate::excludes(const RepoPath& folder) const {
  if (members.excludes(folder)) return true;
  return !members.lists(folder) &&
         std::ranges::any_of(path::ancestors(folder), [&](std::string_view step) {
           return members.excludes(RepoPath(step));
         });
}

bool Crate::has_old_feature_flags() const {
  if (is_virtual()) return false;
  const Node& package = manifest["package"];
  const Node& workspace = manifest["workspace"];
  for (const Node* table : {&workspace, &package}) {
    if (table->has("resolver")) return (*table)["resolver"].text() == "1";
  }
  const Node& edition = (package["edition"].is_map() ? workspace["package"] : package)["edition"];
  return edition.text() < "2021";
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
