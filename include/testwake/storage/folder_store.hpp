#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "testwake/base/digest.hpp"
#include "testwake/base/files.hpp"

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

  explicit FolderStore(std::string folder) : folder_(std::move(folder)) {}

  const std::string& folder() const { return folder_; }
  std::string path_of(const Digest& name, std::string_view kind) const;
  // Also marks it as used. An invalid descriptor if there is none.
  Descriptor open(const Digest& name, std::string_view kind) const;
  // Returns its size. Throws Error.
  std::uint64_t put(const Digest& name, std::string_view kind, const ChunkSource& content) const;
  void remove(const Digest& name, std::string_view kind) const;

  // Only files that are named as this class names them, drafts of killed writers included.
  std::vector<Item> items() const;
  // Removes the least recently used until the rest fit, and returns their size.
  std::uint64_t shrink_to(std::uint64_t most) const;
  // Changes a small file under a lock. Throws Error.
  void update(std::string_view name, const std::function<std::string(std::string)>& change) const;
  // Makes the folder. Throws Error.
  void prepare() const;

 private:
  std::string folder_;
};

}  // namespace testwake::storage
