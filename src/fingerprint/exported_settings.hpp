// A package manager that starts testwake exports the settings in its files as npm_config_*.
#pragma once

#include <string_view>
#include <vector>

#include "testwake/base/environment.hpp"

namespace testwake::fingerprint {

// Appends the names of the variables that only repeat a setting of .npmrc or pnpm-workspace.yaml.
// One with another value is from the user's command line or shell. They point into `environment`.
void add_exported_settings(const Environment& environment, std::string_view top,
                           std::vector<std::string_view>& names);

}  // namespace testwake::fingerprint
