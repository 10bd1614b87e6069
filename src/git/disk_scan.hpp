// Lists the files that git tracks or does not ignore, with one stat each.
#pragma once

#include <deque>
#include <future>
#include <map>

#include "folder_record.hpp"
#include "testwake/git/ignore_rules.hpp"
#include "testwake/git/work_tree.hpp"

namespace testwake::git {

struct DiskFolder {
  FolderRecord record;
  // Those of its items that are listed folders, in order.
  std::vector<DiskFolder*> folders;
  // The places of its listed files that have no id yet.
  std::vector<std::uint32_t> unidentified;
  size_t file_count = 0;
  // It is entered only for the tracked files in it.
  bool ignored = false;
};

// Paths are from the top.
struct DiskListing {
  // The top comes first.
  std::deque<DiskFolder> folders;
  size_t file_count = 0;
  // By folder, the top's own too.
  std::map<std::string, std::shared_ptr<const Repository>, std::less<>> repositories;
  // The rules in force in each folder that changes them.
  std::map<std::string, IgnoreRules::Chain, std::less<>> ignore_rules;
  // Keeps the records that were not changed alive.
  std::shared_ptr<const void> storage;
  // Reads the records, and is waited for before they go.
  std::future<void> saving;

  // Whether a file at this path would be ignored, were it untracked.
  bool ignores(std::string_view path) const;

  // In the order of their paths, with the `.env*` files that git ignores.
  template <typename Visit>
  void for_each_file(const Visit& visit, const DiskFolder* folder = nullptr) const {
    if (folder == nullptr) folder = &folders.front();
    const FolderRecord& record = folder->record;
    auto inner = folder->folders.begin();
    for (size_t at = 0, count = record.bytes().empty() ? 0 : record.head().item_count; at < count;
         ++at) {
      const FolderRecord::Item item = record.item(at);
      if (item.standing == FolderRecord::Standing::LeftOut) continue;
      if (item.is_folder) {
        for_each_file(visit, *inner++);
      } else {
        visit(record.path_of(item), item);
      }
    }
  }
};

// The file system's time from before anything was read, asked for only if a folder has to be
// listed.
using ScanClock = std::function<std::int64_t()>;

// Called on the scan's threads for a folder with unidentified files, while it is open.
using FolderVisit = std::function<void(DiskFolder&, const Descriptor&)>;

// `earlier` are the records of a scan before. Throws Error if the top repository's index is needed
// and cannot be read.
DiskListing scan_disk(const Checkout& checkout, const std::vector<std::string_view>& earlier,
                      const ScanClock& clock, const FolderVisit& visit = nullptr);
// Reads only the folders that `may_differ` names, and new ones below them. The ignore rules must
// be as they were.
DiskListing rescan_disk(const Checkout& checkout, const DiskListing& earlier,
                        const FolderTest& may_differ, const ScanClock& clock);

}  // namespace testwake::git
