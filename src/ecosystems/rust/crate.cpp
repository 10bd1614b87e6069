#include "crate.hpp"

namespace testwake::ecosystems::rust {
namespace {

// Each with its platform.
std::vector<std::pair<const Node*, std::string>> dependency_tables(const Manifest& manifest) {
  std::vector<const Node*> holders{&manifest.root};
  for (const auto& platform : manifest["target"].items()) holders.push_back(&platform);
  std::vector<std::pair<const Node*, std::string>> tables;
  for (const Node* holder : holders) {
    for (const auto* key : {"dependencies", "build-dependencies", "build_dependencies",
                            "dev-dependencies", "dev_dependencies"}) {
      if (holder->has(key)) tables.emplace_back(&(*holder)[key], holder->key());
    }
  }
  return tables;
}

}  // namespace

Crate Crate::read(const FileTree& tree, const RepoPath& folder) {
  Crate crate{folder, Manifest::read(tree, folder, "Cargo.toml")};
  Manifest& manifest = crate.manifest;
  for (const auto* key : {"package", "workspace", "target", "patch"}) {
    manifest.expect_map(manifest[key]);
  }
  for (const auto& [table, platform] : dependency_tables(manifest)) manifest.expect_map(*table);
  if (crate.name().empty() && !crate.is_virtual()) {
    keep_first(manifest.problem, manifest.file + ":1: it names no package and has no [workspace]");
  }
  crate.members.include(manifest, manifest["workspace"]["members"]);
  crate.members.exclude(manifest, manifest["workspace"]["exclude"]);
  return crate;
}

std::vector<Dependency> Crate::dependencies() const {
  std::vector<Dependency> found;
  for (const auto& [table, platform] : dependency_tables(manifest)) {
    for (const auto& entry : table->items()) {
      found.push_back(
          {&entry, table->key().starts_with("dev"), table->key().starts_with("build"), platform});
    }
  }
  return found;
}

Declaration Crate::declaration_of(const Dependency& dependency, const Crate& root) const {
  const Node& own = *dependency.entry;
  const bool inherits = own["workspace"].is_true();
  const Node& entry = inherits ? root.manifest["workspace"]["dependencies"][own.key()] : own;
  return {entry, entry.has("package") ? entry["package"].text() : own.key(),
          inherits ? root.path : path};
}

std::vector<const Node*> Crate::target_paths() const {
  std::vector<const Node*> paths{&manifest["lib"]["path"], &manifest["package"]["build"]};
  for (const auto* kind : {"bin", "test", "bench", "example"}) {
    for (const auto& target : manifest[kind].items()) paths.push_back(&target["path"]);
  }
  std::erase_if(paths, [](const Node* written) { return !written->is_string(); });
  return paths;
}

}  // namespace testwake::ecosystems::rust
