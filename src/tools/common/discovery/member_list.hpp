#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "manifest.hpp"
#include "testwake/base/glob.hpp"

namespace testwake::tools {

// The folders that a workspace names, by path or by glob.
// The symlinks and submodules that may stand for folders.
struct LinkedFolders {
  explicit LinkedFolders(const FileTree& files);

  const FileTree& tree;
  // Each with where it leads, if that is known.
  std::vector<std::pair<RepoPath, std::optional<RepoPath>>> links;
};

class MemberList {
 public:
  // Takes a list of patterns, in which a leading `!` excludes. Faults become the manifest's
  // problem.
  void include(Manifest& manifest, const Node& patterns);
  void exclude(Manifest& manifest, const Node& patterns);

  // Whether the workspace has a list at all, even an empty one.
  // Takes in those of the sorted folders that it lists through a symlink. False if it lists a
  // place whose files git does not.
  bool follow(const LinkedFolders& linked, const std::vector<RepoPath>& packages);

  bool is_given() const { return is_given_; }
  // A path that is spelled out wins over an exclusion by glob.
  bool lists(const RepoPath& folder) const;
  bool excludes(const RepoPath& folder) const;

 private:
  // Plain paths are kept apart, so that a list of thousands takes one look-up.
  struct Patterns {
    std::unordered_set<RepoPath> paths;
    std::vector<Glob> globs;

    void add(Manifest& manifest, const Node& list, std::string_view pattern);
  };

  Patterns included_;
  Patterns excluded_;
  bool is_given_ = false;
};

}  // namespace testwake::tools
