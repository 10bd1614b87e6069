#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "testwake/base/digest.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/text.hpp"

namespace testwake::storage {

// Files named by digest and kind, which many processes may share.
//
//   FOLDER/ab/abcdef....KIND
class FolderStore {
 public:
  struct Item {
    std::string path;
    std::string kind;
    std::uint64_t size = 0;
    std::int64_t used_ns = 0;
  };

  explicit FolderStore(std::string folder);

  const std::string& folder() const { return folder_; }
  std::string path_of(const Digest& name, std::string_view kind) const;
  // Also marks it as used. An invalid descriptor if there is none.
  Descriptor open(const Digest& name, std::string_view kind) const;
  // Returns its size. Throws Error.
  std::uint64_t put(const Digest& name, std::string_view kind, const ChunkSource& content) const;
  // False if it is still there.
  bool remove(const Digest& name, std::string_view kind) const;

  // Only files that are named as this class names them, drafts of killed writers included.
  std::vector<Item> items() const;
  // Removes abandoned drafts, and the least recently used until the rest fit. Returns their size.
  // Items of a `lasting` kind stay while they have been used within a month.
  std::uint64_t shrink_to(std::uint64_t most, const Strings& lasting) const;
  // A day has gone by since shrink_to().
  bool is_due_for_sweep() const;
  // Changes a small file under a lock. Throws Error.
  void update(std::string_view name, const std::function<std::string(std::string)>& change) const;
  // Makes the folder. Throws Error.
  void prepare() const;

 private:
  std::string folder_;
  // A use this soon after the last is not noted.
  std::int64_t use_resolution_ns_;
};

}  // namespace testwake::storage
