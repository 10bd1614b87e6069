#include "folder_record.hpp"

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

}  // namespace testwake::git
