#include "testwake/git/work_tree.hpp"

#include <fmt/format.h>

#include <cstring>
#include <set>

#include "snapshot.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/shebang.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::git {
namespace {

// What the index has and the disk rightly lacks: files outside a sparse checkout, and submodules
// that were never fetched.
Listing absent_files(const std::vector<FileEntry>& present, const DiskListing& disk) {
  ListingBuilder absent;
  const auto by_path = [](const FileEntry& one, const FileEntry& other) {
    return one.path < other.path;
  };
  for (const auto& [folder, repository] : disk.repositories) {
    if (!repository->index().has_gaps()) continue;
    const bool sparse = repository->flag("core.sparseCheckout", false);
    for (FileEntry entry : repository->index().entries()) {
      if (entry.kind != FileKind::Submodule && !(sparse && entry.absent)) continue;
      const std::string file = path::join(folder, entry.path);
      entry.path = file;
      if (!std::binary_search(present.begin(), present.end(), entry, by_path) &&
          !disk.repositories.contains(file)) {
        absent.add(entry);
      }
    }
  }
  return std::move(absent).finish();
}

std::uint64_t hash_of_ignore_rules(const DiskListing& disk) {
  std::uint64_t hash = 0;
  for (const auto& [folder, rules] : disk.ignore_rules)
    hash = quick_hash(folder, hash + IgnoreRules::hash_of(rules));
  return hash;
}

std::string file_of(const Checkout& checkout, const FileEntry& entry) {
  return path::join(path::join(checkout.top, checkout.prefix), entry.path);
}

std::string read_start(const Checkout& checkout, const FileEntry& entry) {
  return entry.absent ? checkout.repository->blob(entry.id)
                      : files::read_start(file_of(checkout, entry), shebang::kLongestLine);
}

std::string read_entry(const Checkout& checkout, const FileEntry& entry) {
  if (entry.absent) return checkout.repository->blob(entry.id);
  const std::string file = file_of(checkout, entry);
  if (const auto stamp = files::link_stamp(file))
    check_size(entry.path, stamp->size, kLargestParsedFile);
  auto bytes = entry.kind == FileKind::Symlink ? files::link_target(file) : files::read(file);
  if (!bytes) throw Error(fmt::format("{}: cannot read it: {}", entry.path, std::strerror(errno)));
  return std::move(*bytes);
}

}  // namespace

WorkTree::WorkTree(Checkout checkout, const Reader& reader)
    : checkout_(std::move(checkout)),
      disk_(std::make_shared<DiskListing>(take_snapshot(checkout_, reader))) {
  list_files();
}

WorkTree::WorkTree(const WorkTree& earlier, const FolderTest& may_differ)
    : checkout_(earlier.checkout_),
      disk_(std::make_shared<DiskListing>(update_snapshot(checkout_, *earlier.disk_, may_differ))) {
  list_files();
}

void WorkTree::list_files() {
  std::vector<FileEntry> entries;
  entries.reserve(disk_->file_count);
  disk_->for_each_file([&](std::string_view file, const FolderRecord::Item& item) {
    if (item.standing == FolderRecord::Standing::Listed) {
      entries.push_back({file, item.id, kind_of_git_mode(item.stamp.mode)});
    } else {
      ignored_env_files_.push_back(path::relative(file, checkout_.prefix));
    }
  });
  std::shared_ptr<const void> storage = disk_;
  if (const Listing absent = absent_files(entries, *disk_);
      absent.size() > 0 || !checkout_.prefix.empty()) {
    ListingBuilder all;
    for (const auto& entry : entries) all.add(entry);
    for (const auto& entry : absent.entries()) all.add(entry);
    const auto listing =
        std::make_shared<Listing>(seen_from(std::move(all).finish(), checkout_.prefix));
    entries = listing->entries();
    storage = listing;
  }
  tree_.emplace(
      std::move(entries),
      FileTree::Backing{
          .read = [where = checkout_](const FileEntry& entry) { return read_entry(where, entry); },
          .read_start =
              [where = checkout_](const FileEntry& entry) { return read_start(where, entry); },
          .ignores = [disk = disk_, prefix = checkout_.prefix](
                         std::string_view file) { return disk->ignores(path::join(prefix, file)); },
          .storage = std::move(storage),
          .prefix = checkout_.prefix,
          .ignore_rules = hash_of_ignore_rules(*disk_)});
}

Strings WorkTree::ignored_entries() const {
  Strings found;
  for (const auto& folder : disk_->folders) {
    const FolderRecord& record = folder.record;
    if (record.bytes().empty()) continue;
    for (size_t at = 0; at < record.head().item_count; ++at) {
      const FolderRecord::Item item = record.item(at);
      if (item.standing != FolderRecord::Standing::Listed) found.emplace_back(record.path_of(item));
    }
    const std::string place = path::join(checkout_.top, record.path());
    if (files::stamp(place) == record.head().stamp) continue;
    std::set<std::string_view> listed;
    for (size_t at = 0; at < record.head().item_count; ++at)
      listed.insert(path::name(record.path_of(record.item(at))));
    for (const auto& name : files::names_in(place)) {
      if (listed.contains(name)) continue;
      std::string entry = path::join(record.path(), name);
      const bool is_folder = files::is_folder(path::join(place, name));
      if (disk_->ignores(is_folder ? path::any_file_in(entry) : entry))
        found.push_back(std::move(entry));
    }
  }
  std::erase_if(found, [&](const std::string& entry) {
    return path::name(entry) == ".git" || contains(checkout_.own_output, entry);
  });
  return found;
}

std::shared_ptr<const Repository> WorkTree::nested_repository(std::string_view folder) const {
  const auto found = disk_->repositories.find(folder);
  return found == disk_->repositories.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<const Repository>> WorkTree::repositories() const {
  std::vector<std::shared_ptr<const Repository>> found;
  found.reserve(disk_->repositories.size());
  for (const auto& [folder, repository] : disk_->repositories) found.push_back(repository);
  return found;
}

std::vector<std::string_view> WorkTree::folders() const {
  std::vector<std::string_view> found;
  for (const auto& folder : disk_->folders) {
    if (!folder.record.bytes().empty()) found.push_back(folder.record.path());
  }
  return found;
}

std::vector<RepoPath> WorkTree::modified_files(const FolderTest& wanted) const {
  std::vector<RepoPath> modified = modified_since(checkout_, *disk_, wanted);
  for (auto& file : modified) file = path::relative(file, checkout_.prefix);
  sort_unique(modified);
  return modified;
}

}  // namespace testwake::git
