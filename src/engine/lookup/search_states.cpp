#include "search_states.hpp"

#include <fnmatch.h>

#include "outside_states.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::engine {

Search::Search(const Read& read)
    : folder_(std::string_view(read.path).substr(0, read.path.find('\n'))) {
  for (const auto line : text::split(std::string_view(read.path).substr(folder_.size()), '\n'))
    patterns_.emplace_back(line);
}

Read Search::as_read(const RepoPath& folder, const std::set<std::string>& patterns) {
  Read read{folder, Read::Kind::Search};
  for (const auto& pattern : patterns) read.path.append(1, '\n').append(pattern);
  return read;
}

bool Search::could_find(std::string_view file) const {
  const std::string name(path::name(file));
  return path::within(file, folder_) &&
         std::ranges::any_of(patterns_, [&](const std::string& each) {
           return fnmatch(each.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
         });
}

Digest Search::state(const Session& session, const ReadSet& reads) const {
  constexpr size_t kMostUnlisted = 100'000;
  const FileTree& tree = session.tree();
  size_t unlisted = 0;
  Hasher hasher;
  for (Strings pending{std::string(folder_)}; !pending.empty();) {
    const RepoPath folder = std::move(pending.back());
    pending.pop_back();
    for (const auto& name : session.work.names_in(folder)) {
      RepoPath file = tree.resolve(folder, name).value_or(name);
      const FileEntry* entry = tree.find(file);
      bool is_link = entry != nullptr && entry->kind == FileKind::Symlink;
      bool is_folder =
          entry == nullptr ? tree.has_folder(file) : entry->kind == FileKind::Submodule;
      if (entry == nullptr && !is_folder) {
        const std::string on_disk = path::join(session.place.root, file);
        if (std::binary_search(reads.begin(), reads.end(), Read{file, Read::Kind::Output}) ||
            trace::is_tool_state(tree, file, on_disk))
          continue;
        if (++unlisted > kMostUnlisted) return unrepeatable_state();
        const std::uint32_t mode = files::link_stamp(on_disk).value_or(FileStamp()).mode;
        is_link = S_ISLNK(mode);
        is_folder = S_ISDIR(mode);
      }
      // What a link leads to has a search of its own, if the runner has followed it.
      if (is_link || (!is_folder && could_find(file))) hasher.field(file);
      if (is_folder) pending.push_back(std::move(file));
    }
  }
  return hasher.finish();
}

}  // namespace testwake::engine
