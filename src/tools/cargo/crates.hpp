// Several Cargo.toml files, and which workspace each belongs to.
#pragma once

#include "../common/discovery/folder_index.hpp"
#include "crate.hpp"

namespace testwake::tools::cargo {

class Crates {
 public:
  Crates(const FileTree& tree, const std::vector<RepoPath>& folders);

  size_t size() const { return crates_.size(); }
  const Crate& operator[](size_t at) const { return crates_[at]; }
  const FolderIndex& index() const { return index_; }
  // A workspace's root counts as its member.
  bool is_member(size_t at) const { return roots_[at].has_value(); }
  // A crate that stands alone is its own root.
  size_t root_of(size_t at) const { return roots_[at].value_or(at); }
  // For a root: the packages that `--workspace` takes in.
  const std::vector<size_t>& packages_of(size_t root) const { return packages_[root]; }
  // The workspace that Cargo would look to, whether or not it lists the crate.
  std::optional<size_t> claimed_by(const Crate& crate) const;

 private:
  void find_members();

  std::vector<Crate> crates_;
  FolderIndex index_;
  // These run parallel to crates_.
  std::vector<std::optional<size_t>> roots_;
  std::vector<std::vector<size_t>> packages_;
};

// The problem of a root that lists a member which Cargo cannot load; else empty.
std::string missing_member(const FileTree& tree, const Crate& root);

}  // namespace testwake::tools::cargo
