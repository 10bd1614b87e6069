// Where manifests lie, and which of those places hold real projects.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "folder_index.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

using Files = std::vector<const FileEntry*>;

class IncidentalFolders;

class Survey {
 public:
  Survey(const FileTree& tree, const std::vector<std::string_view>& marker_names);

  const FileTree& tree() const { return tree_; }
  // The files with a marker's name.
  const Files& named(std::string_view marker) const { return markers_.at(marker); }
  // The sorted folders that have any of these markers.
  std::vector<RepoPath> folders_with(std::initializer_list<std::string_view> markers) const;
  bool has(std::string_view folder, std::string_view file) const;

  // For each indexed folder, the wanted files that have no nearer indexed folder.
  std::vector<Files> files_by_folder(const FolderIndex& folders,
                                     bool (*wanted)(std::string_view path)) const;

  // A fixture, a template, vendored code or a hidden folder.
  bool is_incidental(std::string_view folder) const;
  // Below a package's `tests` or the like, where manifests are mostly test data.
  bool is_among_tests(std::string_view folder) const;
  // The verdict for a package that no member list speaks for.
  bool stands_alone(std::string_view folder, bool has_tests) const;

 private:
  const FileTree& tree_;
  std::unordered_map<std::string_view, Files> markers_;
  FolderIndex marked_;
  std::shared_ptr<const IncidentalFolders> incidental_;
};

}  // namespace testwake::tools
