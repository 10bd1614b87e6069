#include "scratch_folder.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "testwake/base/leftovers.hpp"

namespace testwake::engine {
namespace {

constexpr std::string_view kScratchPrefix = "testwake-scratch-";

// The lock goes with the process, however that ends.
Descriptor locked_folder(const std::string& folder) {
  Descriptor opened = files::open_to_read(folder);
  return opened && flock(opened.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(opened) : Descriptor();
}

// Age counts too: a new folder is not yet locked, and a killed run's daemons may still be running.
void remove_abandoned_scratch(const std::string& parent) {
  for (const auto& name : files::names_in(parent)) {
    if (!name.starts_with(kScratchPrefix)) continue;
    const std::string folder = path::join(parent, name);
    struct stat status {};
    if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid() || !leftovers::is_abandoned(FileStamp::of(status))) {
      continue;
    }
    std::error_code ignored;
    if (const Descriptor lock = locked_folder(folder)) std::filesystem::remove_all(folder, ignored);
  }
}

}  // namespace

ScratchFolder::ScratchFolder(const Session& session) {
  static std::once_flag swept;
  for (const std::string& parent : {session.environment.get("TMPDIR"), std::string("/tmp")}) {
    if (!parent.starts_with('/') || path::within(parent, session.place.root)) continue;
    std::call_once(swept, remove_abandoned_scratch, parent);
    std::string folder = path::join(parent, std::string(kScratchPrefix) + "XXXXXX");
    if (mkdtemp(folder.data()) == nullptr) continue;
    path_ = std::move(folder);
    lock_ = locked_folder(path_);
    return;
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::path_of(std::string_view name) const {
  return path_.empty() ? "" : path::join(path_, name);
}

}  // namespace testwake::engine
