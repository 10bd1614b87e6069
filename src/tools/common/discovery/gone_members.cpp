#include "gone_members.hpp"

#include <fmt/format.h>

namespace testwake::tools {

bool is_gone(const FileTree& tree, const RepoPath& place) {
  const auto real = tree.follow_links(place);
  if (!real || path::leaves_root(*real) || tree.has_file(*real) || tree.has_folder(*real))
    return false;
  const auto is_submodule = [&](std::string_view folder) {
    const FileEntry* entry = tree.find(folder);
    return entry != nullptr && entry->kind == FileKind::Submodule;
  };
  return !std::ranges::any_of(path::ancestors(*real), is_submodule) &&
         !tree.is_git_ignored(*real) && !tree.is_git_ignored(path::any_file_in(*real));
}

std::string gone_member(const Origin& list, const RepoPath& place) {
  return fmt::format("{}: it lists {}, which is not there; restore it or take it off the list",
                     list.describe(), place);
}

}  // namespace testwake::tools
