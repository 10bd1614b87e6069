// Where a Cargo workspace's registry dependencies really come from.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "crate.hpp"

namespace testwake::tools::cargo {

// The `[patch]`, `[replace]` and Cargo.lock of a workspace, or of a crate that stands alone.
class CrateSources {
 public:
  CrateSources() = default;
  CrateSources(const FileTree& tree, const Crate& root);

  const std::string& problem() const { return problem_; }
  // Whether `-p name` could also mean a crate from a registry.
  bool is_ambiguous(const std::string& name) const { return remote_.contains(name); }
  // The option that asks for the member of this name.
  std::string selection_of(const std::string& name) const;
  // The configuration files that lie outside `.cargo` folders.
  const std::vector<RepoPath>& included() const { return included_; }
  // Call for each registry dependency of each member, before any patches_behind().
  void note_use(const std::string& name) { used_.insert(name); }
  // The local crates that a dependency on this registry crate leads to.
  std::vector<Link> patches_behind(const std::string& name) const;

 private:
  void add_patches(const FileTree& tree, const Manifest& manifest, std::string_view folder);
  void read_lockfile(const FileTree& tree, const RepoPath& folder);
  void spread_patches();

  std::multimap<std::string, Link> patches_;
  std::set<std::string> used_;
  std::set<std::string> remote_;
  // By the lockfile: the registry crates that depend on each crate, and the patches each reaches.
  std::unordered_map<std::string, Strings> dependents_;
  std::unordered_map<std::string, std::vector<Link>> reached_;
  std::vector<RepoPath> included_;
  bool is_locked_ = false;
  std::string problem_;
};

}  // namespace testwake::tools::cargo
