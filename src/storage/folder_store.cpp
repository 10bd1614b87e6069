#include "testwake/storage/folder_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "testwake/base/error.hpp"
#include "testwake/base/leftovers.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::storage {
namespace {

// Eviction needs no finer order than this, and most hits then write nothing.
constexpr std::int64_t kUseResolutionNs = 60'000'000'000;
constexpr std::int64_t kDayNs = 86'400'000'000'000;
constexpr std::int64_t kLastingNs = 30 * kDayNs;
// Empty files, whose times are those of the last sweep and the last eviction.
constexpr std::string_view kSwept = "swept";
constexpr std::string_view kEvicted = "evicted";
// A holder of the lock may be stopped, so it is not waited for without end.
constexpr int kLockTries = 400;
constexpr useconds_t kLockPauseMicroseconds = 5000;

// Gives the time by the file system's clock, which may be a server's.
std::int64_t touch(const std::string& file) {
  const Descriptor made(open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
  const auto stamp = futimens(made.get(), nullptr) == 0 ? files::stamp(file) : std::nullopt;
  return stamp ? stamp->modified_ns : wall_clock_ns();
}

bool is_touched_within(const std::string& file, std::int64_t span_ns) {
  const auto stamp = files::stamp(file);
  return stamp && std::abs(wall_clock_ns() - stamp->modified_ns) <= span_ns;
}

}  // namespace

// A store that turns over within the minute would else evict what the same run has just used.
FolderStore::FolderStore(std::string folder)
    : folder_(std::move(folder)),
      use_resolution_ns_(is_touched_within(path::join(folder_, kEvicted), kUseResolutionNs)
                             ? 0
                             : kUseResolutionNs) {}

std::string FolderStore::path_of(const Digest& name, std::string_view kind) const {
  const std::string hex = name.hex();
  return fmt::format("{}/{:.2}/{}.{}", folder_, hex, hex, kind);
}

Descriptor FolderStore::open(const Digest& name, std::string_view kind) const {
  Descriptor file = files::open_to_read(path_of(name, kind));
  struct stat status {};
  if (file && fstat(file.get(), &status) == 0 &&
      std::abs(wall_clock_ns() - FileStamp::of(status).modified_ns) > use_resolution_ns_) {
    futimens(file.get(), nullptr);
  }
  return file;
}

// The tag keeps backups out, and the .gitignore keeps git out where CI puts this in the work tree.
void FolderStore::prepare() const {
  if (files::is_file(folder_ + "/CACHEDIR.TAG")) return;
  files::make_folders(std::string(path::parent(folder_)));
  // Logs are for their owner alone.
  mkdir(folder_.c_str(), S_IRWXU);
  files::write_atomically(folder_ + "/.gitignore", "*\n");
  files::write_atomically(folder_ + "/CACHEDIR.TAG",
                          "Signature: 8a477f597d28d172789f06886806bc55\n# testwake's cache.\n");
}

std::uint64_t FolderStore::put(const Digest& name, std::string_view kind,
                               const ChunkSource& content) const {
  prepare();
  std::uint64_t size = 0;
  files::write_atomically(path_of(name, kind), [&](const ChunkSink& sink) {
    content([&](std::string_view chunk) {
      size += chunk.size();
      sink(chunk);
    });
  });
  return size;
}

bool FolderStore::remove(const Digest& name, std::string_view kind) const {
  const std::string file = path_of(name, kind);
  // A read-only file system refuses before it looks.
  return unlink(file.c_str()) == 0 || errno == ENOENT || !files::link_stamp(file);
}

std::vector<FolderStore::Item> FolderStore::items() const {
  static const Pattern ours(R"(^[0-9a-f]{64}\.(?:[a-z]+\.[\d-]+\.)?([a-z]+)$)");
  std::vector<Item> found;
  for (const auto& shelf : files::names_in(folder_)) {
    if (shelf.size() != 2) continue;
    for (const auto& name : files::names_in(path::join(folder_, shelf))) {
      const std::string file = fmt::format("{}/{}/{}", folder_, shelf, name);
      const auto match = ours.first(name);
      const auto stamp = match ? files::link_stamp(file) : std::nullopt;
      if (stamp) found.push_back({file, std::string((*match)[1]), stamp->size, stamp->modified_ns});
    }
  }
  return found;
}

std::uint64_t FolderStore::shrink_to(std::uint64_t most, const Strings& lasting) const {
  leftovers::remove_drafts(folder_);
  std::vector<Item> all = items();
  const std::int64_t now = touch(path::join(folder_, kSwept));
  std::uint64_t kept = 0;
  std::erase_if(all, [&](Item& item) {
    if (item.kind == "tmp" && leftovers::is_abandoned({.modified_ns = item.used_ns}, now))
      return unlink(item.path.c_str()) == 0;
    // Dated before the clock was set back, it would outrank all that has been used since.
    const bool is_ahead = item.used_ns > now + kUseResolutionNs;
    const bool lasts = now - item.used_ns < kLastingNs &&
                       std::find(lasting.begin(), lasting.end(), item.kind) != lasting.end();
    if (is_ahead && lasts) utimensat(AT_FDCWD, item.path.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
    if (is_ahead) item.used_ns = 0;
    if (lasts) kept += item.size;
    return lasts;
  });
  std::sort(all.begin(), all.end(),
            [](const Item& left, const Item& right) { return left.used_ns > right.used_ns; });
  bool has_evicted = false;
  for (const auto& item : all) {
    const bool goes = item.size > 0 && kept + item.size > most && unlink(item.path.c_str()) == 0;
    if (!goes) kept += item.size;
    has_evicted |= goes;
  }
  if (has_evicted) touch(path::join(folder_, kEvicted));
  return kept;
}

bool FolderStore::is_due_for_sweep() const {
  return !is_touched_within(path::join(folder_, kSwept), kDayNs);
}

void FolderStore::update(std::string_view name,
                         const std::function<std::string(std::string)>& change) const {
  prepare();
  const std::string file = path::join(folder_, name);
  const Descriptor locked(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
  if (!locked) throw Error(fmt::format("cannot write {}: {}", file, std::strerror(errno)));
  for (int tries = 0; flock(locked.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
       ++tries) {
    if (tries == kLockTries) return;
    usleep(kLockPauseMicroseconds);
  }
  const std::string content = change(files::read(file).value_or(""));
  if (!files::write_all(locked.get(), content) ||
      ftruncate(locked.get(), static_cast<off_t>(content.size())) != 0) {
    throw Error(fmt::format("cannot write {}: {}", file, std::strerror(errno)));
  }
}

}  // namespace testwake::storage
