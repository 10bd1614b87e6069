// The files on disk, by a parallel scan of our own that trusts no flag in git's index.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "testwake/git/repository.hpp"

namespace testwake::git {

struct Checkout {
  // The repository's top or, without git, the workspace root.
  std::string top;
  // The workspace root, from the top.
  std::string prefix;
  // Null without git.
  std::shared_ptr<const Repository> repository;
  // Untracked files and folders, from the top, that are testwake's own output.
  Strings own_output;
};

struct DiskListing;

// Of a folder from the top.
using FolderTest = std::function<bool(std::string_view)>;

class WorkTree {
 public:
  // Given, on any thread, small files that had to be read for their ids. Paths are from the top.
  using Reader = std::function<void(const FileEntry&, std::string_view bytes)>;

  explicit WorkTree(Checkout checkout, const Reader& reader = nullptr);
  // Reads only the folders that may differ, and new ones below them.
  WorkTree(const WorkTree& earlier, const FolderTest& may_differ);

  // As a checkout of the commit would leave it, for looking results up. Nothing may run in it.
  // Throws Error.
  WorkTree as_of(const Digest& commit) const;
  // Empty unless this is such a tree.
  const Digest& supposed_commit() const { return supposed_commit_; }
  // Whether the disk has something else at or below this path than tree() has.
  bool differs_on_disk(std::string_view path) const;
  // Sorted, and with those that git ignores.
  Strings names_in(const RepoPath& folder) const;

  const Checkout& checkout() const { return checkout_; }
  const FileTree& tree() const { return *tree_; }
  // The `.env*` files that git ignores.
  const std::vector<RepoPath>& ignored_env_files() const { return ignored_env_files_; }
  // The files and folders that git ignores in the scanned folders, as they are now. From the top.
  Strings ignored_entries() const;
  // The submodule or other repository checked out at this path from the top, if any.
  std::shared_ptr<const Repository> nested_repository(std::string_view folder) const;
  // The top's own too.
  std::vector<std::shared_ptr<const Repository>> repositories() const;

  // Those that were scanned, from the top.
  std::vector<std::string_view> folders() const;

  // Scans again, for the files added, removed or written since, even if written back. If `wanted`
  // is given, only in those folders.
  std::vector<RepoPath> modified_files(const FolderTest& wanted = nullptr) const;

 private:
  void list_files();

  Checkout checkout_;
  std::shared_ptr<const DiskListing> disk_;
  std::optional<FileTree> tree_;
  std::vector<RepoPath> ignored_env_files_;
  Digest supposed_commit_;
  // The files that differ from that commit's, and the folders above them. Sorted.
  std::vector<RepoPath> differing_;
};

}  // namespace testwake::git
