// What a scan found in one folder, laid out so that a stored record is used where it lies.
//
//   record = Head, Items, the folder's path, then each item's path with a zero after it
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "testwake/base/digest.hpp"
#include "testwake/base/files.hpp"

namespace testwake::git {

class FolderRecord {
 public:
  struct Head {
    // The names hold while the folder has this stamp. Empty if it proves nothing.
    FileStamp stamp;
    // Identifies the ignore rules by which `matched` was judged.
    std::uint64_t rules = 0;
    std::uint32_t item_count = 0;
    std::uint32_t path_size = 0;
    bool has_git = false;
    bool has_ignore_file = false;
  };

  enum class Standing : std::uint8_t { LeftOut, Listed, IgnoredEnvFile };

  struct Item {
    FileStamp stamp;
    std::uint32_t path_start = 0;
    std::uint32_t path_size = 0;
    // Empty until the file has been read with this stamp.
    Digest id;
    bool is_folder = false;
    bool matched = false;
    // The stamp was old enough that any later write must change it.
    bool settled = false;
    Standing standing = Standing::LeftOut;
  };

  FolderRecord() = default;
  // The bytes must outlive the record.
  explicit FolderRecord(std::string_view bytes) : bytes_(bytes) {}
  // `names` are sorted, and a folder's ends with a slash. Files keep what `earlier` knew of them.
  FolderRecord(std::string_view folder, const Strings& names, const FolderRecord* earlier);

  // One that can be changed without harm to this, and may outlive it.
  FolderRecord copy() const {
    FolderRecord made(bytes_);
    made.set(head());
    return made;
  }

  // Whether stored bytes can be asked for their path, and whether they can be used in full.
  bool has_path() const;
  bool is_sound() const;

  std::string_view bytes() const { return bytes_; }
  bool is_changed() const { return own_ != nullptr; }
  Head head() const { return load<Head>(0); }
  Item item(size_t at) const { return load<Item>(start_of(at)); }
  std::string_view path() const {
    return bytes_.substr(start_of(head().item_count), head().path_size);
  }
  std::string_view path_of(const Item& item) const {
    return {bytes_.data() + item.path_start, item.path_size};
  }

  // Copies of a record share its bytes. Once a record is changed, threads may set different items
  // at once.
  void set(const Head& head) { store(0, head); }
  void set(size_t at, const Item& item) { store(start_of(at), item); }

 private:
  static size_t start_of(size_t item) { return sizeof(Head) + item * sizeof(Item); }

  template <typename Part>
  Part load(size_t start) const {
    Part part;
    std::memcpy(&part, bytes_.data() + start, sizeof part);
    return part;
  }

  template <typename Part>
  void store(size_t start, const Part& part) {
    if (!own_) bytes_ = *(own_ = std::make_shared<std::string>(bytes_));
    std::memcpy(own_->data() + start, &part, sizeof part);
  }

  std::string_view bytes_;
  std::shared_ptr<std::string> own_;
};

}  // namespace testwake::git
