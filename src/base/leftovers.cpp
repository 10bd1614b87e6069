#include "testwake/base/leftovers.hpp"

#include <unistd.h>

#include <cstdlib>

#include "testwake/base/path.hpp"

namespace testwake::leftovers {

bool is_abandoned(const FileStamp& stamp, std::int64_t now_ns) {
  constexpr std::int64_t kTenMinutesNs = 600'000'000'000;
  return std::abs(now_ns - stamp.modified_ns) > kTenMinutesNs;
}

// A writer that was only stopped then fails to rename its draft, which is a miss.
void remove_drafts(const std::string& folder) {
  for (const auto& name : files::names_in(folder)) {
    if (!name.ends_with(".tmp")) continue;
    const std::string draft = path::join(folder, name);
    const auto stamp = files::link_stamp(draft);
    if (stamp && is_abandoned(*stamp)) unlink(draft.c_str());
  }
}

}  // namespace testwake::leftovers
