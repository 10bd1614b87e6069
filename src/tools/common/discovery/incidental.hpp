// Which folders hold fixtures, vendored code or templates. A folder's name only raises the
// question: where it lies and what it holds give the answer.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "folder_index.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

bool is_test_folder(std::string_view name);

// Safe to use from many threads.
class IncidentalFolders {
 public:
  // `packages` are the folders that have a manifest.
  IncidentalFolders(FileTree tree, FolderIndex packages)
      : tree_(std::move(tree)), packages_(std::move(packages)) {}

  bool has(std::string_view folder) const;
  // Whether the tests around a package name it as a path, and so take it for their data.
  bool is_data_of_tests_around(std::string_view folder) const;

 private:
  enum class Hint : std::uint8_t { None, Reserved, Hidden, Fixtures, Templates, Vendor };
  // A path that a file names after the name of a folder: its next segment, or "" if that is open.
  using Mentions = Strings;

  static Hint hint_of(std::string_view name);
  bool judge(std::string_view folder) const;
  bool confirms(Hint hint, std::string_view step, std::string_view folder) const;
  bool has_own_tests(std::string_view folder, bool is_hidden) const;
  bool is_unfilled(std::string_view step, std::string_view folder) const;
  bool is_from_elsewhere(std::string_view step, std::string_view folder) const;
  bool is_named_by_owner(Hint hint, std::string_view step, std::string_view folder) const;
  const Mentions& mentions_of(std::string_view step, std::string_view scope, bool tests_only) const;
  std::string_view package_above(std::string_view place) const;

  FileTree tree_;
  FolderIndex packages_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, bool, std::less<>> verdicts_;
  mutable std::map<std::pair<std::string, std::string>, Mentions> mentions_;
};

}  // namespace testwake::tools
