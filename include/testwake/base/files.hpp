// The disk, by absolute path.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "testwake/base/text.hpp"

namespace testwake {

using ChunkSink = std::function<void(std::string_view)>;
// Bytes that may be too many to hold. Each call gives all of them, in order.
using ChunkSource = std::function<void(const ChunkSink&)>;
// The bytes must outlive the source.
ChunkSource one_chunk(std::string_view bytes);

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// What a write to a file cannot leave as it was: the change time cannot be set back.
struct FileStamp {
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  std::int64_t changed_ns = 0;
  std::uint32_t mode = 0;

  static FileStamp of(const struct stat& status);
  // False while another write could still fall in the same tick of the file system's clock.
  bool settled_at(std::int64_t now_ns) const;
  bool operator==(const FileStamp&) const = default;
};

std::int64_t wall_clock_ns();

namespace files {

// These follow symlinks.
std::optional<FileStamp> stamp(const std::string& path);
bool is_file(const std::string& path);
bool is_folder(const std::string& path);
std::optional<std::string> real_path(const std::string& path);

std::optional<FileStamp> link_stamp(const std::string& path);
std::optional<std::string> link_target(const std::string& path);
// Sorted, and empty if the folder cannot be read.
Strings names_in(const std::string& folder);

// The device of an open folder, if its file system is known to change a folder's stamp with its
// names. Some network and shared-folder file systems do not.
std::optional<std::uint64_t> device_that_stamps_folders(int folder);

// Never waits for a named pipe's writer.
Descriptor open_to_read(const std::string& path);
std::optional<std::string> read(const std::string& path);
// The first bytes. Empty if it cannot be read.
std::string read_start(const std::string& path, std::uint64_t most);
// Nothing, with errno set, if it cannot be read.
std::optional<std::string> read_part(int descriptor, std::uint64_t offset = 0,
                                     std::uint64_t most = UINT64_MAX);
// Without a copy, for a file that is only ever replaced whole. Empty if it cannot be read.
std::shared_ptr<const std::string_view> mapped(const std::string& path);
bool read_chunks(int descriptor, const ChunkSink& sink, std::uint64_t offset = 0,
                 std::uint64_t most = UINT64_MAX);
bool write_all(int descriptor, std::string_view bytes);

// Readers see the old content or the new, never a part. Makes missing folders. Throws Error.
void write_atomically(const std::string& path, const ChunkSource& content);
void write_atomically(const std::string& path, std::string_view content);
// Never replaces a file. Throws Error.
void create(const std::string& path, std::string_view content, mode_t mode);
void make_folders(const std::string& path);

}  // namespace files
}  // namespace testwake
