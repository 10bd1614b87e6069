// The files in a job's folder. docs/development/adapters.md has their formats.
#pragma once

#include "testwake/tools/units.hpp"

namespace testwake::tools {

// Names the folder.
inline constexpr std::string_view kJobVariable = "TESTWAKE_UNITS";
inline constexpr std::string_view kJournalFile = "journal";
// A folder, which the first runner to start makes.
inline constexpr std::string_view kClaimFile = "claimed";

// Both throw Error.
void write_job(const UnitJob& job, const std::string& folder);
UnitJob read_job(const std::string& folder);

}  // namespace testwake::tools
