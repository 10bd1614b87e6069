#include "folder_record.hpp"

#include "raw_fields.hpp"

#include <algorithm>

namespace testwake::git {

FolderRecord::FolderRecord(std::string_view folder, const Strings& names,
                           const FolderRecord* earlier)
    : own_(std::make_shared<std::string>()) {
  size_t size = start_of(names.size()) + folder.size();
  for (const auto& name : names) size += folder.size() + name.size() + 2;
  own_->reserve(size);
  own_->append(start_of(names.size()), '\0').append(folder);

  Head head{.item_count = static_cast<std::uint32_t>(names.size()),
            .path_size = static_cast<std::uint32_t>(folder.size())};
  const size_t earlier_count = earlier == nullptr ? 0 : earlier->head().item_count;
  size_t next = 0;
  const auto recalled = [&](std::string_view file) {
    for (; next < earlier_count; ++next) {
      const Item known = earlier->item(next);
      const int order = known.is_folder ? -1 : earlier->path_of(known).compare(file);
      if (order == 0) return known;
      if (order > 0) break;
    }
    return Item();
  };
  for (size_t at = 0; at < names.size(); ++at) {
    const bool is_folder = names[at].back() == '/';
    const auto name = std::string_view(names[at]).substr(0, names[at].size() - (is_folder ? 1 : 0));
    head.has_git |= name == ".git";
    head.has_ignore_file |= name == ".gitignore" && !is_folder;
    const size_t start = own_->size();
    own_->append(folder).append(folder.empty() ? "" : "/").append(name);
    Item item =
        is_folder ? Item{.is_folder = true} : recalled(std::string_view(*own_).substr(start));
    item.path_start = static_cast<std::uint32_t>(start);
    item.path_size = static_cast<std::uint32_t>(own_->size() - start);
    own_->push_back('\0');
    set(at, item);
  }
  set(head);
  bytes_ = *own_;
}

bool FolderRecord::has_path() const {
  return bytes_.size() >= sizeof(Head) && is_bool(bytes_[offsetof(Head, has_git)]) &&
         is_bool(bytes_[offsetof(Head, has_ignore_file)]) &&
         start_of(head().item_count) + head().path_size <= bytes_.size();
}

bool FolderRecord::is_sound() const {
  if (!has_path()) return false;
  const std::string_view folder = path();
  const size_t name_start = folder.empty() ? 0 : folder.size() + 1;
  const size_t count = head().item_count;
  // Paths lie after the items, which may be changed in place.
  const size_t first_path = start_of(count) + folder.size();
  for (size_t at = 0; at < count; ++at) {
    const char* raw = bytes_.data() + start_of(at);
    const Item each = item(at);
    const size_t end = size_t{each.path_start} + each.path_size;
    if (!is_bool(raw[offsetof(Item, is_folder)]) || !is_bool(raw[offsetof(Item, matched)]) ||
        !is_bool(raw[offsetof(Item, settled)]) || !is_sound_id(each.id) ||
        each.path_start < first_path || each.path_size <= name_start || end >= bytes_.size() ||
        bytes_[end] != '\0') {
      return false;
    }
    const std::string_view file = path_of(each);
    const std::string_view name = file.substr(name_start);
    if (!file.starts_with(folder) || (name_start > 0 && file[name_start - 1] != '/') ||
        name == "." || name == ".." || std::any_of(name.begin(), name.end(), [](char letter) {
          return letter == '/' || letter == '\0';
        })) {
      return false;
    }
  }
  return true;
}

}  // namespace testwake::git
