// For telling whether a project's own command can be asked for a report.
#pragma once

#include "../../tool.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools {

// Empty unless the line stays in its folder and ends in a plain command.
std::string last_command_of(const std::string& line);
// Empty if it is missing.
std::string file_in(const CallSite& site, std::string_view folder, std::string_view name);
// Runners look for their settings in the folders above too.
bool settings_match(const CallSite& site, const RepoPath& folder, const Strings& names,
                    const Pattern& pattern);

}  // namespace testwake::tools
