#pragma once

#include <cstring>
#include <memory>
#include <optional>

#include "testwake/base/state_folder.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::git {

// Files sorted by path, from the repository's top. In an index, `absent` means skip-worktree. It is
// laid out so that a stored one is used where it lies.
class Listing {
 public:
  // The one kept under `name` if it was made for `version`, else a new one, which is kept.
  static Listing remembered(const StateFolder& state, std::string_view name,
                            std::string_view version, const std::function<Listing()>& make);

  size_t size() const { return records_.size() / sizeof(Record); }
  FileEntry operator[](size_t at) const {
    Record record;
    std::memcpy(&record, records_.data() + at * sizeof record, sizeof record);
    return {{paths_.data() + record.path_start, record.path_size},
            record.id,
            record.kind,
            record.absent};
  }
  // They are valid while a copy of the listing is.
  std::vector<FileEntry> entries() const;
  std::optional<FileEntry> find(std::string_view path) const;
  bool has_folder(std::string_view folder) const;
  // Whether any entry is a submodule or absent.
  bool has_gaps() const { return has_gaps_; }

 private:
  friend class ListingBuilder;

  struct Record {
    std::uint32_t path_start = 0;
    std::uint32_t path_size = 0;
    Digest id;
    FileKind kind = FileKind::Regular;
    bool absent = false;
  };

  // Whether stored bytes can be used as they lie.
  bool is_sound() const;
  size_t first_from(std::string_view path) const;

  std::string_view records_;
  std::string_view paths_;
  bool has_gaps_ = false;
  std::shared_ptr<const void> storage_;
};

class ListingBuilder {
 public:
  void reserve(size_t count) { parts_->records.reserve(count); }
  void add(const FileEntry& entry);
  // Sorts, and keeps the first of equal paths: an index in conflict has several.
  Listing finish() &&;

 private:
  struct Parts {
    std::vector<Listing::Record> records;
    std::string paths;
  };

  std::shared_ptr<Parts> parts_ = std::make_shared<Parts>();
};

FileKind kind_of_git_mode(unsigned mode);

// The same files with paths from the workspace root.
Listing seen_from(Listing listing, std::string_view prefix);

}  // namespace testwake::git
