// Dividing the files under a root among its members, as paths that a runner can be given.
#pragma once

#include <set>

#include "folder_index.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools {

// A line longer than this may not fit the 128 KiB that Linux allows a shell's argument.
inline constexpr size_t kMostPlaces = 300;

// Each file belongs to the innermost of the folders around it.
class Territories {
 public:
  // The root has the position `members.size()`.
  Territories(const RepoPath& root, const std::vector<RepoPath>& members);

  size_t owner_of(std::string_view file) const { return *index_.nearest(file); }
  // The outermost path from `start` down to the file that has no member below it and that
  // `suits`; else the file.
  std::string_view place_of(std::string_view file, std::string_view start,
                            const std::function<bool(std::string_view)>& suits = {}) const;

 private:
  FolderIndex index_;
  std::set<std::string, std::less<>> above_members_;
};

// The member's part of a run: its own command, and its membership.
Command narrowed_command(const Batch& run, const RepoPath& member, const Strings& words);

// The files of a root that lie outside its packages, which its run may load for any member. At the
// top of the workspace there is nothing to add: no project holds those files.
std::vector<Reference> root_files(const FileTree& tree, const Package& root,
                                  const std::vector<Package>& packages);

}  // namespace testwake::tools
