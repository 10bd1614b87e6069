#include "testwake/base/folder_events.hpp"

#include <fmt/format.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <map>
#include <set>

#include "testwake/base/error.hpp"
#include "testwake/base/path.hpp"

namespace testwake {

struct FolderEvents::State {
  std::string top;
  Descriptor queue;
  std::map<int, std::string> by_watch;
  std::set<std::string, std::less<>> followed;
};

FolderEvents::FolderEvents(std::string top) : state_(new State{std::move(top)}) { forget_all(); }

FolderEvents::~FolderEvents() = default;

int FolderEvents::descriptor() const { return state_->queue.get(); }

void FolderEvents::forget_all() {
  state_->by_watch.clear();
  state_->followed.clear();
  state_->queue = Descriptor();
  state_->queue = Descriptor(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (state_->queue) return;
  throw Error(fmt::format("cannot watch for changes: {}. Raise fs.inotify.max_user_instances",
                          std::strerror(errno)));
}

bool FolderEvents::follow(std::string_view folder) {
  constexpr std::uint32_t kWanted = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE |
                                    IN_MOVE | IN_MOVE_SELF | IN_ONLYDIR | IN_EXCL_UNLINK;
  if (state_->followed.contains(folder)) return false;
  const std::string place = path::join(state_->top, folder);
  const int watch = inotify_add_watch(state_->queue.get(), place.c_str(), kWanted);
  if (watch < 0 && (errno == ENOSPC || errno == ENOMEM)) {
    throw Error(
        fmt::format("cannot watch {}: the system allows no more than these {} folders. Raise the "
                    "limit: sudo sysctl fs.inotify.max_user_watches=1048576",
                    place, state_->followed.size()));
  }
  // It has gone or is closed, and its parent tells of a change in that.
  if (watch < 0) return false;
  state_->by_watch[watch] = folder;
  return state_->followed.emplace(folder).second;
}

FolderEvents::Batch FolderEvents::take() {
  Batch batch;
  std::array<char, 64 * 1024> buffer;
  for (ssize_t size = 0; (size = read(state_->queue.get(), buffer.data(), buffer.size())) > 0;) {
    for (const char* next = buffer.data(); next < buffer.data() + size;) {
      inotify_event event;
      std::memcpy(&event, next, sizeof event);
      const char* name = event.len == 0 ? "" : next + sizeof event;
      next += sizeof event + event.len;
      batch.is_incomplete |= (event.mask & (IN_Q_OVERFLOW | IN_MOVE_SELF | IN_UNMOUNT)) != 0;
      const auto folder = state_->by_watch.find(event.wd);
      if (folder == state_->by_watch.end()) continue;
      batch.events.push_back({folder->second, name, *name == 0 || (event.mask & IN_ISDIR) != 0});
      // A removed folder keeps its watch while a shell stands in it, and a new one may come first.
      if ((event.mask & IN_ISDIR) != 0 && (event.mask & (IN_DELETE | IN_MOVED_TO)) != 0)
        state_->followed.erase(path::join(folder->second, name));
      if ((event.mask & IN_IGNORED) == 0) continue;
      state_->followed.erase(folder->second);
      state_->by_watch.erase(folder);
    }
  }
  return batch;
}

}  // namespace testwake
