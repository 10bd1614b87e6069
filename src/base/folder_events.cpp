#include "testwake/base/folder_events.hpp"

#include <fmt/format.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/inotify.h>
#endif

#include <array>
#include <cstring>

#include "testwake/base/error.hpp"
#include "testwake/base/path.hpp"

namespace testwake {

#ifdef __linux__

FolderEvents::FolderEvents(std::string top) : top_(std::move(top)) { forget_all(); }

void FolderEvents::forget_all() {
  by_watch_.clear();
  followed_.clear();
  queue_ = Descriptor();
  queue_ = Descriptor(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (queue_) return;
  throw Error(fmt::format("cannot watch for changes: {}. Raise fs.inotify.max_user_instances",
                          std::strerror(errno)));
}

bool FolderEvents::follow(std::string_view folder) {
  constexpr std::uint32_t kWanted = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE |
                                    IN_MOVE | IN_MOVE_SELF | IN_ONLYDIR | IN_EXCL_UNLINK;
  if (followed_.contains(folder)) return false;
  const std::string place = path::join(top_, folder);
  const int watch = inotify_add_watch(queue_.get(), place.c_str(), kWanted);
  if (watch < 0 && (errno == ENOSPC || errno == ENOMEM)) {
    throw Error(
        fmt::format("cannot watch {}: the system allows no more than these {} folders. Raise the "
                    "limit: sudo sysctl fs.inotify.max_user_watches=1048576",
                    place, followed_.size()));
  }
  // It has gone or is closed, and its parent tells of a change in that.
  if (watch < 0) return false;
  by_watch_[watch] = folder;
  return followed_.emplace(folder).second;
}

FolderEvents::Batch FolderEvents::take() {
  Batch batch;
  std::array<char, 64 * 1024> buffer;
  for (ssize_t size = 0; (size = read(queue_.get(), buffer.data(), buffer.size())) > 0;) {
    for (const char* next = buffer.data(); next < buffer.data() + size;) {
      inotify_event event;
      std::memcpy(&event, next, sizeof event);
      const char* name = event.len == 0 ? "" : next + sizeof event;
      next += sizeof event + event.len;
      batch.is_incomplete |= (event.mask & (IN_Q_OVERFLOW | IN_MOVE_SELF | IN_UNMOUNT)) != 0;
      const auto folder = by_watch_.find(event.wd);
      if (folder == by_watch_.end()) continue;
      batch.events.push_back({folder->second, name, *name == 0 || (event.mask & IN_ISDIR) != 0});
      // A removed folder keeps its watch while a shell stands in it, and a new one may come first.
      if ((event.mask & IN_ISDIR) != 0 && (event.mask & (IN_DELETE | IN_MOVED_TO)) != 0)
        followed_.erase(path::join(folder->second, name));
      if ((event.mask & IN_IGNORED) == 0) continue;
      followed_.erase(folder->second);
      by_watch_.erase(folder);
    }
  }
  return batch;
}

#else

FolderEvents::FolderEvents(std::string top) : top_(std::move(top)) {
  throw Error("watching for changes needs Linux. Run `testwake` after each save instead");
}

void FolderEvents::forget_all() {}
bool FolderEvents::follow(std::string_view /*folder*/) { return false; }
FolderEvents::Batch FolderEvents::take() { return {}; }

#endif

}  // namespace testwake
