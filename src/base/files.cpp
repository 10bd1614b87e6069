#include "testwake/base/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstring>
#include <filesystem>

#include "testwake/base/error.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/platform.hpp"

namespace testwake {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kSecond = 1'000'000'000;

std::int64_t nanoseconds(const timespec& time) { return time.tv_sec * kSecond + time.tv_nsec; }

[[noreturn]] void fail_to_write(const std::string& path) {
  throw Error(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

ChunkSink appending_to(std::string& bytes) {
  return [&bytes](std::string_view chunk) { bytes += chunk; };
}

}  // namespace

ChunkSource one_chunk(std::string_view bytes) {
  return [bytes](const ChunkSink& sink) { sink(bytes); };
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

FileStamp FileStamp::of(const struct stat& status) {
#ifdef __APPLE__
  const timespec& modified = status.st_mtimespec;
  const timespec& changed = status.st_ctimespec;
#else
  const timespec& modified = status.st_mtim;
  const timespec& changed = status.st_ctim;
#endif
  return {status.st_ino, static_cast<std::uint64_t>(status.st_size), nanoseconds(modified),
          nanoseconds(changed), status.st_mode};
}

bool FileStamp::settled_at(std::int64_t now_ns) const {
  // Whole seconds betray a coarse file system, and FAT counts in twos. Linux ticks every 10 ms
  // at the slowest.
  const std::int64_t tick = changed_ns % kSecond == 0 ? 2 * kSecond : kSecond / 50;
  return changed_ns + tick < now_ns;
}

std::int64_t wall_clock_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

namespace files {

std::optional<FileStamp> stamp(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStamp::of(status);
}

bool is_file(const std::string& path) { return S_ISREG(stamp(path).value_or(FileStamp{}).mode); }

bool is_folder(const std::string& path) { return S_ISDIR(stamp(path).value_or(FileStamp{}).mode); }

std::optional<std::string> real_path(const std::string& path) {
  std::error_code error;
  const auto real = fs::canonical(path, error);
  return error ? std::nullopt : std::optional(real.string());
}

std::optional<FileStamp> link_stamp(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStamp::of(status);
}

std::optional<std::string> link_target(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  return size < 0 ? std::nullopt : std::optional(std::string(target.data(), size));
}

Strings names_in(const std::string& folder) {
  Strings names;
  const std::unique_ptr<DIR, int (*)(DIR*)> handle(opendir(folder.c_str()), closedir);
  while (const dirent* entry = handle ? readdir(handle.get()) : nullptr) {
    if (!text::is_one_of(entry->d_name, {".", ".."})) names.emplace_back(entry->d_name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

Descriptor open_to_read(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

std::optional<std::string> read(const std::string& path) {
  const Descriptor file = open_to_read(path);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  std::string content;
  content.reserve(status.st_size);
  if (!read_chunks(file.get(), appending_to(content))) return std::nullopt;
  return content;
}

std::string read_start(const std::string& path, std::uint64_t most) {
  return read_part(open_to_read(path).get(), 0, most).value_or("");
}

std::optional<std::string> read_part(int descriptor, std::uint64_t offset, std::uint64_t most) {
  std::string part;
  if (!read_chunks(descriptor, appending_to(part), offset, most)) return std::nullopt;
  return part;
}

std::shared_ptr<const std::string_view> mapped(const std::string& path) {
  const Descriptor file = open_to_read(path);
  struct stat status {};
  void* start =
      file && fstat(file.get(), &status) == 0
          ? mmap(nullptr, status.st_size, PROT_READ, platform::whole_map_flags(), file.get(), 0)
          : MAP_FAILED;
  if (start == MAP_FAILED) return std::make_shared<const std::string_view>();
  return {new std::string_view(static_cast<const char*>(start), status.st_size),
          [start](const std::string_view* view) {
            munmap(start, view->size());
            delete view;
          }};
}

bool read_chunks(int descriptor, const ChunkSink& sink, std::uint64_t offset, std::uint64_t most) {
  std::array<char, 64 * 1024> buffer;
  while (most > 0) {
    const ssize_t got =
        pread(descriptor, buffer.data(), std::min<std::uint64_t>(buffer.size(), most),
              static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return got == 0;
    sink({buffer.data(), static_cast<size_t>(got)});
    offset += got;
    most -= got;
  }
  return true;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = write(descriptor, bytes.data(), bytes.size());
    if (put >= 0) {
      bytes.remove_prefix(put);
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void create(const std::string& path, std::string_view content, mode_t mode) {
  const Descriptor made(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!made && errno == EEXIST) {
    throw Error(fmt::format("{} already exists. Edit it, or remove it first", path));
  }
  if (made && write_all(made.get(), content)) return;
  const std::string cause = std::strerror(errno);
  if (made) unlink(path.c_str());
  throw Error(fmt::format("cannot write {}: {}", path, cause));
}

void make_folders(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw Error(fmt::format("cannot make the folder {}: {}", path, error.message()));
}

void write_atomically(const std::string& path, const ChunkSource& content) {
  static std::atomic<unsigned> serial = 0;
  // The clock tells apart containers that share a folder and a process id.
  const auto draft = fmt::format("{}.{}-{}-{}.tmp", path, getpid(), serial++, wall_clock_ns());
  const auto open_draft = [&] {
    return Descriptor(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  };
  Descriptor file = open_draft();
  if (!file) {
    make_folders(std::string(path::parent(path)));
    file = open_draft();
  }
  if (!file) fail_to_write(path);
  try {
    content([&](std::string_view chunk) {
      if (!write_all(file.get(), chunk)) fail_to_write(path);
    });
    if (close(file.release()) != 0 || rename(draft.c_str(), path.c_str()) != 0) fail_to_write(path);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

void write_atomically(const std::string& path, std::string_view content) {
  write_atomically(path, one_chunk(content));
}

}  // namespace files
}  // namespace testwake
