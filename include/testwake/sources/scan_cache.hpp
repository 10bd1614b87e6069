#pragma once

#include <cstdint>
#include <future>
#include <map>
#include <memory_resource>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "testwake/base/digest.hpp"
#include "testwake/base/state_folder.hpp"

namespace testwake::sources {

// What each blob imports and points at. One cache serves any number of trees, one at a time.
class ScanCache {
 public:
  // `name` is that of the file that it is kept in.
  explicit ScanCache(StateFolder state = StateFolder(), std::string name = "sources");
  ScanCache(const ScanCache&) = delete;
  ScanCache& operator=(const ScanCache&) = delete;

  // The view lasts as long as the cache.
  std::optional<std::string_view> find(const Digest& blob, std::uint8_t language);
  void add(const Digest& blob, std::uint8_t language, std::string_view scan);
  // The same from any thread, before the first find(). It does not cost a load of the cache.
  void offer(const Digest& blob, std::uint8_t language, std::string_view scan);
  // Writes what was added since the last time.
  void save();

 private:
  struct Entry {
    // The size of the blob's id, the id, the language, then the scan.
    std::string_view record;
    bool used = false;
  };

  struct Slot {
    // Its place plus one.
    std::uint32_t entry = 0;
    // More of its hash, which spares most looks at a record.
    std::uint32_t tag = 0;
  };

  std::string_view keep(const Digest& blob, std::uint8_t language, std::string_view scan);
  void open();
  void load(std::string_view name);
  Entry* entry_for(std::string_view key);
  void add_record(std::string_view record);
  void index_entries(size_t room);
  void insert(size_t entry);
  void save_all();

  StateFolder state_;
  std::string settled_file_;
  std::string recent_file_;
  std::vector<std::shared_ptr<const std::string_view>> loaded_;
  std::pmr::monotonic_buffer_resource added_;
  std::mutex offering_;
  // By thread, which keeps a folder's files together.
  std::map<std::thread::id, std::vector<std::string_view>> offered_;
  std::vector<Entry> entries_;
  // Open addressing.
  std::vector<Slot> slots_;
  // The entry after the last one found. A folder's files are asked for in the order that they came.
  size_t next_ = 0;
  // How many of the entries are in the large file, and in either.
  size_t settled_ = 0;
  size_t saved_ = 0;
  // Reads the records, and is waited for before they go.
  std::future<void> saving_;
};

}  // namespace testwake::sources
