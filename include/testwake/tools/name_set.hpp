#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace testwake::tools {

using Names = std::vector<std::string_view>;

// Names of files or programs. One may start or end with `*`. The text must outlive the set.
class NameSet {
 public:
  NameSet() = default;
  NameSet(std::initializer_list<std::string_view> names) {
    for (const auto name : names) {
      if (name.starts_with('*')) {
        ends_.push_back(name.substr(1));
      } else if (name.ends_with('*')) {
        starts_.push_back(name.substr(0, name.size() - 1));
      } else {
        whole_.insert(name);
      }
    }
  }

  void add(const NameSet& more) {
    whole_.insert(more.whole_.begin(), more.whole_.end());
    starts_.insert(starts_.end(), more.starts_.begin(), more.starts_.end());
    ends_.insert(ends_.end(), more.ends_.begin(), more.ends_.end());
  }

  bool has(std::string_view name) const {
    return whole_.contains(name) ||
           std::ranges::any_of(starts_, [&](auto start) { return name.starts_with(start); }) ||
           std::ranges::any_of(ends_, [&](auto end) { return name.ends_with(end); });
  }

 private:
  std::unordered_set<std::string_view> whole_;
  Names starts_;
  Names ends_;
};

}  // namespace testwake::tools
