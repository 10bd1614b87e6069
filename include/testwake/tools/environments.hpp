#pragma once

#include <string>

#include "testwake/base/environment.hpp"

namespace testwake::tools {

// Whether a marker file shows the folder to hold installed packages, whatever its name.
bool is_environment(const std::string& folder);
// The first of those whose programs are on PATH, as an activated virtual environment's are. Empty
// if there is none, or if it lies in the checkout at `top`. Each CI job may have it elsewhere.
std::string active_environment(const Environment& environment, std::string_view top);

}  // namespace testwake::tools
