#include "folder_index.hpp"

#include "testwake/base/path.hpp"

namespace testwake::tools {

std::optional<size_t> FolderIndex::at(std::string_view folder) const {
  const auto found = positions_.find(folder);
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<size_t> FolderIndex::nearest(std::string_view folder) const {
  for (;; folder = path::parent(folder)) {
    const auto found = at(folder);
    if (found || folder.empty()) return found;
  }
}

std::optional<size_t> FolderIndex::above(std::string_view folder) const {
  return folder.empty() ? std::nullopt : nearest(path::parent(folder));
}

std::vector<size_t> FolderIndex::all_above(std::string_view folder) const {
  std::vector<size_t> found;
  for (const auto outer : path::ancestors(folder)) {
    if (const auto position = at(outer)) found.push_back(*position);
  }
  return found;
}

}  // namespace testwake::tools
