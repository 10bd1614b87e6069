// One Cargo.toml.
#pragma once

#include <string>
#include <vector>

#include "../common/discovery/manifest.hpp"
#include "../common/discovery/member_list.hpp"
#include "testwake/formats/cargo_manifest.hpp"

namespace testwake::tools::cargo {

using formats::cargo::Dependency;

// What a dependency asks for, with `workspace = true` followed.
struct Declaration {
  const Node& entry;
  // The name that the crate has in its own manifest.
  std::string package;
  // The folder that the entry's `path` is written in.
  const RepoPath& base;
};

struct Crate {
  RepoPath path;
  Manifest manifest;
  MemberList members;

  static Crate read(const FileTree& tree, const RepoPath& folder);

  const std::string& name() const { return manifest["package"]["name"].text(); }
  bool is_workspace() const { return manifest.root.has("workspace"); }
  bool is_virtual() const { return is_workspace() && !manifest.root.has("package"); }
  // From every table, for every target platform.
  std::vector<Dependency> dependencies() const {
    return formats::cargo::dependencies_of(manifest.root);
  }
  Declaration declaration_of(const Dependency& dependency, const Crate& root) const;
  // The files that the manifest names as roots of targets, as written.
  std::vector<const Node*> target_paths() const;
};

}  // namespace testwake::tools::cargo
