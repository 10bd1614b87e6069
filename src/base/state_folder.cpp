#include "testwake/base/state_folder.hpp"

#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/leftovers.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/path.hpp"

namespace testwake {

std::shared_ptr<const std::string_view> StateFolder::load(std::string_view name) const {
  return files::mapped(path_.empty() ? "" : path::join(path_, name));
}

void StateFolder::save(std::string_view name, std::string_view bytes) const {
  save(name, one_chunk(bytes));
}

void StateFolder::save(std::string_view name, const ChunkSource& content) const {
  if (path_.empty()) return;
  leftovers::remove_drafts(path_);
  try {
    files::write_atomically(path::join(path_, name), content);
  } catch (const Error& error) {
    log::debug(error.what());
  }
}

std::int64_t StateFolder::clock_ns() const {
  const std::int64_t system = wall_clock_ns();
  save("clock", "");
  const auto stamp = path_.empty() ? std::nullopt : files::stamp(path::join(path_, "clock"));
  return stamp ? std::min(system, stamp->changed_ns) : system;
}

}  // namespace testwake
