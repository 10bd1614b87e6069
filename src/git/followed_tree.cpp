#include "testwake/git/followed_tree.hpp"

#include <fmt/core.h>

#include "testwake/base/log.hpp"
#include "testwake/git/comparison.hpp"

namespace testwake::git {

FollowedTree::FollowedTree(std::function<Checkout()> open)
    : open_(std::move(open)), work_(open_()), events_(work_.checkout().top) {
  const Checkout& checkout = work_.checkout();
  if (checkout.repository) git_folder_ = checkout.repository->location().git_folder;
  if (!files::device_that_stamps_folders(files::open_to_read(checkout.top).get())) {
    log::warn(fmt::format("{} is on a file system that may not tell of another machine's saves",
                          checkout.top));
  }
  follow_new_folders();
}

bool FollowedTree::take_events() {
  const auto batch = events_.take();
  bool matters = batch.is_incomplete;
  has_lost_events_ |= batch.is_incomplete;
  for (const auto& event : batch.events) matters |= note(event);
  return matters;
}

bool FollowedTree::note(const FolderEvents::Event& event) {
  // The index says which of the files that git ignores are listed all the same.
  if (event.folder == git_folder_ || event.name == ".gitignore") {
    if (event.name != "index" && event.name != ".gitignore") return false;
    return needs_scan_ = true;
  }
  const Checkout& checkout = work_.checkout();
  const std::string from_top = path::join(event.folder, event.name);
  const RepoPath file = path::relative(from_top, checkout.prefix);
  const FileTree& tree = work_.tree();
  if (contains(checkout.own_output, from_top) && !tree.has_file(file)) return false;
  if (!tree.has_folder(file) && tree.is_git_ignored(event.is_folder ? file + "/-" : file)) {
    // A rule for all in a folder leaves the folder itself, where another may bring a file back.
    const bool is_env_file = !event.is_folder && event.name.starts_with(".env");
    if (!is_env_file && !event.is_folder) return false;
    if (is_env_file) env_files_.insert(file);
  }
  may_have_new_folders_ |= event.is_folder;
  dirty_.insert(event.folder);
  named_files_.insert(file);
  return true;
}

void FollowedTree::read_dirty_folders() {
  if (dirty_.empty()) return;
  work_ = WorkTree(work_, [&](std::string_view folder) { return dirty_.contains(folder); });
  dirty_.clear();
}

// A folder may have changed between its reading and the start of its events.
void FollowedTree::follow_new_folders() {
  if (!git_folder_.empty()) events_.follow(git_folder_);
  while (true) {
    for (const auto folder : work_.folders()) {
      if (events_.follow(folder)) dirty_.emplace(folder);
    }
    if (dirty_.empty()) return;
    read_dirty_folders();
  }
}

std::optional<std::vector<Change>> FollowedTree::glance() const {
  constexpr size_t kMostFiles = 32;
  constexpr std::uint64_t kLargestFile = 1U << 20U;
  if (has_lost_events_ || needs_scan_ || may_have_new_folders_ || named_files_.size() > kMostFiles)
    return std::nullopt;
  const std::string root = path::join(work_.checkout().top, work_.checkout().prefix);
  std::vector<Change> changes;
  for (const auto& file : named_files_) {
    const FileEntry* entry = work_.tree().find(file);
    const auto stamp = files::link_stamp(path::join(root, file));
    if (stamp && (!S_ISREG(stamp->mode) || stamp->size > kLargestFile)) return std::nullopt;
    if (entry == nullptr || !stamp) {
      if (entry != nullptr || stamp || env_files_.contains(file))
        changes.push_back({file, stamp ? Change::Kind::Added : Change::Kind::Deleted});
      continue;
    }
    const bool changes_kind = entry->kind != kind_of_git_mode(stamp->mode);
    if (changes_kind || !has_bytes(*entry, files::read(path::join(root, file)).value_or("")))
      changes.push_back({file, Change::Kind::Modified, changes_kind});
  }
  return changes;
}

std::vector<Change> FollowedTree::refresh() {
  const FileTree before = work_.tree();
  if (has_lost_events_ || needs_scan_) {
    log::debug("scanning the whole tree again");
    work_ = WorkTree(open_());
    // Only now: if the scan throws, the old watches have to tell of the save that mends it.
    if (has_lost_events_) events_.forget_all();
    dirty_.clear();
    may_have_new_folders_ = true;
  }
  read_dirty_folders();
  if (may_have_new_folders_) follow_new_folders();
  named_files_.clear();
  has_lost_events_ = needs_scan_ = may_have_new_folders_ = false;
  std::vector<Change> changes = changes_between(before, work_.tree());
  for (const auto& file : std::exchange(env_files_, {})) changes.push_back({file});
  std::sort(changes.begin(), changes.end(),
            [](const Change& one, const Change& other) { return one.path < other.path; });
  return changes;
}

}  // namespace testwake::git
