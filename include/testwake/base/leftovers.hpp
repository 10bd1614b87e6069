// What a killed run could not remove.
#pragma once

#include <cstdint>
#include <string>

#include "testwake/base/files.hpp"

namespace testwake::leftovers {

// Untouched for minutes. A time that far ahead counts too, since the clock may have been set back.
bool is_abandoned(const FileStamp& stamp, std::int64_t now_ns = wall_clock_ns());

// Removes the abandoned drafts of files::write_atomically from a folder that is testwake's own.
void remove_drafts(const std::string& folder);

}  // namespace testwake::leftovers
