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
  MemberList default_members;

  static Crate read(const FileTree& tree, const RepoPath& folder);
  // The workspace's root in the folder, or the nearest above it.
  static std::optional<Crate> workspace_above(const FileTree& tree, std::string_view folder);

  const std::string& name() const { return manifest["package"]["name"].text(); }
  bool is_workspace() const { return manifest.root.has("workspace"); }
  bool is_virtual() const { return is_workspace() && !manifest.root.has("package"); }
  // For a root: Cargo does not take the folder for a member, even if a member depends on it.
  bool excludes(const RepoPath& folder) const;
  // For a root: feature flags on the command line are for the package in the current folder.
  bool has_old_feature_flags() const;
  // From every table, for every target platform.
  std::vector<Dependency> dependencies() const {
    return formats::cargo::dependencies_of(manifest.root);
  }
  Declaration declaration_of(const Dependency& dependency, const Crate& root) const;
  // The files that the manifest names as roots of targets, as written.
  std::vector<const Node*> target_paths() const;
};

}  // namespace testwake::tools::cargo
