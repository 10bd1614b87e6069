#include "testwake/git/followed_tree.hpp"

#include <fmt/format.h>

#include "testwake/base/log.hpp"
#include "testwake/git/comparison.hpp"
#include "testwake/model/registry.hpp"

namespace testwake::git {
namespace {

// Beside each .gitignore, these say which files are listed. The index brings ignored ones back, and
// the configurations name the user's ignore file.
Strings files_that_rule(const Repository& repository) {
  const Location& location = repository.location();
  return {location.git_folder + "/index", location.common_folder + "/info/exclude",
          location.common_folder + "/config", repository.user_file("core.excludesFile", "ignore"),
          path::join(repository.environment().get("HOME"), ".gitconfig")};
}

// Where the file's events show: in its real folder, or the nearest one above that exists.
std::string place_of_events(std::string file) {
  while (file.starts_with('/') && file != "/") {
    const std::string folder(path::parent(file));
    if (const auto real = files::real_path(folder)) return path::join(*real, path::name(file));
    file = folder;
  }
  return "";
}

}  // namespace

bool is_settings_file(std::string_view file) {
  return file == kRegistryFile || path::name(file).starts_with(".env");
}

FollowedTree::FollowedTree(std::function<Checkout()> open)
    : open_(std::move(open)),
      work_(open_()),
      reported_(work_.tree()),
      events_(work_.checkout().top) {
  const Checkout& checkout = work_.checkout();
  if (!files::device_that_stamps_folders(files::open_to_read(checkout.top).get())) {
    log::warn(fmt::format("{} is on a file system that may not tell of another machine's saves",
                          checkout.top));
  }
  follow_rule_files();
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
  const std::string from_top = path::join(event.folder, event.name);
  if (rule_files_.contains(from_top)) return needs_scan_ = true;
  if (rule_folders_.contains(event.folder)) return false;
  if (event.name == ".gitignore" || event.name == ".git") return needs_scan_ = true;
  const Checkout& checkout = work_.checkout();
  const RepoPath file = path::relative(from_top, checkout.prefix);
  const FileTree& tree = work_.tree();
  if (contains(checkout.own_output, from_top) && !tree.has_file(file)) return false;
  if (!tree.has_folder(file) &&
      tree.is_git_ignored(event.is_folder ? path::any_file_in(file) : file)) {
    // A rule for all in a folder leaves the folder itself, where another may bring a file back.
    if (!event.is_folder && !is_settings_file(file)) return false;
    if (!event.is_folder) ignored_settings_.insert(file);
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
  while (true) {
    for (const auto folder : work_.folders()) {
      if (const auto also = rule_folders_.find(folder); also != rule_folders_.end()) {
        rule_folders_.erase(also);
        dirty_.emplace(folder);
      }
      if (events_.follow(folder)) dirty_.emplace(folder);
    }
    if (dirty_.empty()) return;
    read_dirty_folders();
  }
}

bool FollowedTree::follow_rule_files() {
  const std::string& top = work_.checkout().top;
  std::set<std::string> found;
  for (const auto& repository : work_.repositories()) {
    for (const auto& file : files_that_rule(*repository)) {
      for (const auto& place : {place_of_events(file), files::real_path(file).value_or("")}) {
        if (place.empty() || place == top || place.starts_with("/dev/")) continue;
        found.insert(path::within(place, top) ? path::relative(place, top) : place);
      }
    }
  }
  for (const auto& file : found) {
    if (events_.follow(path::parent(file))) rule_folders_.emplace(path::parent(file));
  }
  return std::exchange(rule_files_, found) != found;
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
      if (entry != nullptr || stamp || ignored_settings_.contains(file))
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
  while (has_lost_events_ || needs_scan_) {
    log::debug("scanning the whole tree again");
    work_ = WorkTree(open_());
    // Only now: if the scan throws, the old watches have to tell of the save that mends it.
    if (has_lost_events_) events_.forget_all();
    dirty_.clear();
    may_have_new_folders_ = true;
    // A new one may have changed between the scan and the start of its events.
    needs_scan_ = follow_rule_files();
    has_lost_events_ = false;
  }
  read_dirty_folders();
  if (may_have_new_folders_) {
    follow_new_folders();
    // A new folder may hold a repository.
    needs_scan_ = follow_rule_files();
    if (needs_scan_) return refresh();
  }
  named_files_.clear();
  may_have_new_folders_ = false;
  std::vector<Change> changes = changes_between(reported_, work_.tree());
  reported_ = work_.tree();
  for (const auto& file : std::exchange(ignored_settings_, {})) changes.push_back({file});
  std::sort(changes.begin(), changes.end(),
            [](const Change& one, const Change& other) { return one.path < other.path; });
  return changes;
}

}  // namespace testwake::git
