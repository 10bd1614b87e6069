#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "manifest.hpp"
#include "testwake/base/glob.hpp"

namespace testwake::tools {

// The folders that a workspace names, by path or by glob.
class MemberList {
 public:
  // Takes a list of patterns, in which a leading `!` excludes. Faults become the manifest's
  // problem.
  void include(const FileTree& tree, Manifest& manifest, const Node& patterns);
  void exclude(Manifest& manifest, const Node& patterns);

  // Whether the workspace has a list at all, even an empty one.
  bool is_given() const { return is_given_; }
  // A path that is spelled out wins over an exclusion by glob.
  // By its own path, or through a symlink.
  bool lists(const RepoPath& folder) const;
  // It takes in a place whose files git does not list, as a symlink out of the repository is.
  bool lists_unseen_folder() const;
  bool excludes(const RepoPath& folder) const;

 private:
  // Plain paths are kept apart, so that a list of thousands takes one look-up.
  struct Patterns {
    std::unordered_set<RepoPath> paths;
    std::vector<Glob> globs;

    void add(Manifest& manifest, const Node& list, std::string_view pattern);
  };

  void find_links(const FileTree& tree, std::string_view folder);
  bool names(const RepoPath& folder) const;

  // Symlinks and submodules, by the folder that each leads to if that is in the tree.
  std::multimap<std::optional<RepoPath>, RepoPath> links_;
  Patterns included_;
  Patterns excluded_;
  bool is_given_ = false;
};

}  // namespace testwake::tools
