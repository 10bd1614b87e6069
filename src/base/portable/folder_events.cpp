// Finds changes by comparing each folder with what it held at the last look.
#include "testwake/base/folder_events.hpp"

#include <fcntl.h>

#include <map>

#include "testwake/base/codec.hpp"
#include "testwake/base/path.hpp"
#include "ticker.hpp"

namespace testwake {
namespace {

constexpr std::chrono::milliseconds kShortestPause{100};
// So that looking takes a tenth of a core at most.
constexpr int kPausePerLook = 9;

struct SeenEntry {
  FileStamp stamp;
  // Another write could leave the stamp as it is.
  bool is_fresh = false;
  // Of a fresh file that is small enough to read at every look.
  std::optional<std::uint64_t> content;
};

struct SeenFolder {
  SeenEntry itself;
  std::map<std::string, SeenEntry, std::less<>> entries;
};

std::optional<std::uint64_t> hash_if_small(const std::string& file, const FileStamp& stamp) {
  constexpr std::uint64_t kLargestHashed = 1U << 20U;
  const auto bytes = stamp.size <= kLargestHashed ? files::read(file) : std::nullopt;
  return bytes ? std::optional(quick_hash(*bytes)) : std::nullopt;
}

// A stamp that lies ahead is another clock's, and would stay fresh for as long as it is ahead.
bool is_fresh_at(const FileStamp& stamp, std::int64_t now_ns) {
  constexpr std::int64_t kMostAheadNs = 2'000'000'000;
  return !stamp.settled_at(now_ns) && stamp.changed_ns < now_ns + kMostAheadNs;
}

// Nothing if it has gone or is closed.
std::optional<SeenFolder> look_at(const std::string& place) {
  const std::int64_t now_ns = wall_clock_ns();
  const Descriptor folder(open(place.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat status {};
  if (!folder || fstat(folder.get(), &status) != 0) return std::nullopt;
  SeenFolder seen{{FileStamp::of(status), is_fresh_at(FileStamp::of(status), now_ns)}};
  for (auto& name : files::names_in(place)) {
    if (fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    SeenEntry entry{FileStamp::of(status)};
    // What happens inside a folder is no event of the one above it.
    if (S_ISDIR(status.st_mode)) entry.stamp = {.inode = status.st_ino, .mode = status.st_mode};
    entry.is_fresh = S_ISREG(status.st_mode) && is_fresh_at(entry.stamp, now_ns);
    if (entry.is_fresh) entry.content = hash_if_small(path::join(place, name), entry.stamp);
    seen.entries.emplace_hint(seen.entries.end(), std::move(name), entry);
  }
  return seen;
}

void add_differences(const std::string& folder, const std::string& place, const SeenFolder& before,
                     const SeenFolder& now, std::vector<FolderEvents::Event>& events) {
  // A file that came and went between two looks may have been seen by whoever read the folder.
  if (before.itself.is_fresh || before.itself.stamp != now.itself.stamp)
    events.push_back({folder, "", true});
  for (const auto& [name, old] : before.entries) {
    const auto found = now.entries.find(name);
    const bool is_same =
        found != now.entries.end() && found->second.stamp == old.stamp &&
        (!old.is_fresh ||
         (old.content && old.content == hash_if_small(path::join(place, name), old.stamp)));
    if (is_same) continue;
    const bool is_folder = S_ISDIR(old.stamp.mode) ||
                           (found != now.entries.end() && S_ISDIR(found->second.stamp.mode));
    events.push_back({folder, name, is_folder});
  }
  for (const auto& [name, entry] : now.entries) {
    if (!before.entries.contains(name)) events.push_back({folder, name, S_ISDIR(entry.stamp.mode)});
  }
}

}  // namespace

struct FolderEvents::State {
  std::string top;
  std::map<std::string, SeenFolder, std::less<>> followed;
  Ticker ticker{kShortestPause};
};

FolderEvents::FolderEvents(std::string top) : state_(new State{std::move(top)}) {}

FolderEvents::~FolderEvents() = default;

int FolderEvents::descriptor() const { return state_->ticker.descriptor(); }

void FolderEvents::forget_all() { state_->followed.clear(); }

bool FolderEvents::follow(std::string_view folder) {
  if (state_->followed.contains(folder)) return false;
  auto seen = look_at(path::join(state_->top, folder));
  return seen && state_->followed.emplace(folder, std::move(*seen)).second;
}

FolderEvents::Batch FolderEvents::take() {
  const auto started = Ticker::Clock::now();
  auto& followed = state_->followed;
  Batch batch;
  for (auto each = followed.begin(); each != followed.end();) {
    auto& [folder, before] = *each;
    const std::string place = path::join(state_->top, folder);
    if (auto now = look_at(place)) {
      add_differences(folder, place, before, *now, batch.events);
      before = std::move(*now);
      ++each;
      continue;
    }
    add_differences(folder, place, before, {}, batch.events);
    batch.is_incomplete |= folder.empty();
    // If it is back before the next look, the folder above has to tell of that.
    if (const auto above = followed.find(path::parent(folder)); above != followed.end())
      above->second.entries.erase(std::string(path::name(folder)));
    each = followed.erase(each);
  }
  state_->ticker.restart(std::max<Ticker::Clock::duration>(
      kShortestPause, kPausePerLook * (Ticker::Clock::now() - started)));
  return batch;
}

}  // namespace testwake
