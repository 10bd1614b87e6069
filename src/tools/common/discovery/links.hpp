// Turning the paths and names in a manifest into links.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "folder_index.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools {

// A folder as the start of a glob. Its name may have brackets or braces in it.
std::string without_wildcards(std::string_view folder);

// Links to a path as written in `folder`. One that leaves the repository adds nothing.
void link_path(Package& package, const FileTree& tree, std::string_view folder,
               std::string_view written, const Origin& origin, bool test_only = false);

// Links to a path from the root, unless that is a folder above the package or one of its own files.
// Files of the packages in `fenced` are not its own.
void link_outside(Package& package, const FileTree& tree, const RepoPath& place,
                  const Origin& origin, const FolderIndex& fenced = {});

// The folders of packages by name. Names may repeat.
class NameIndex {
 public:
  void add(const std::string& name, const RepoPath& folder);
  // Links to every package of that name, and tells whether there is one.
  bool link(Package& package, const std::string& name, const Origin& origin, bool test_only) const;

 private:
  std::unordered_map<std::string, std::vector<RepoPath>> folders_;
};

}  // namespace testwake::tools
