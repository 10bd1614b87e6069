#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "testwake/base/files.hpp"

namespace testwake {

// What one checkout remembers between runs, only to be faster. Losing any of it is harmless, so
// nothing here fails.
class StateFolder {
 public:
  // With no path, nothing is remembered.
  explicit StateFolder(std::string path = {}) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  // Empty if there is nothing.
  std::shared_ptr<const std::string_view> load(std::string_view name) const;
  void save(std::string_view name, std::string_view bytes) const;
  void save(std::string_view name, const ChunkSource& content) const;
  // The earlier of the system's clock and this file system's, which may be a server's.
  std::int64_t clock_ns() const;

 private:
  std::string path_;
};

}  // namespace testwake
