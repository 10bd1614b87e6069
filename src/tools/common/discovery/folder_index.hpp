#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace testwake::tools {

// Finds the position of a folder in a list, in time that depends only on a path's depth.
class FolderIndex {
 public:
  FolderIndex() = default;
  template <typename Item, typename FolderOf>
  FolderIndex(const std::vector<Item>& items, FolderOf folder_of) {
    for (const auto& item : items) add(std::invoke(folder_of, item));
  }

  // A repeated folder takes up a position, but keeps its first one.
  void add(std::string_view folder) { positions_.emplace(folder, size_++); }
  size_t size() const { return size_; }
  std::optional<size_t> at(std::string_view folder) const;
  // The folder itself, else the nearest one above it.
  std::optional<size_t> nearest(std::string_view folder) const;
  std::optional<size_t> above(std::string_view folder) const;
  // Nearest first.
  std::vector<size_t> all_above(std::string_view folder) const;

 private:
  struct Hash {
    using is_transparent = void;
    size_t operator()(std::string_view key) const { return std::hash<std::string_view>{}(key); }
  };
  std::unordered_map<std::string, size_t, Hash, std::equal_to<>> positions_;
  size_t size_ = 0;
};

}  // namespace testwake::tools
