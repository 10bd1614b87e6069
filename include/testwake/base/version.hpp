#pragma once

#include <string_view>

namespace testwake {

// A digest of the sources that this binary was built from. Keys and remembered scans hold it, so
// nothing that was worked out under other rules is believed.
std::string_view source_version();

}  // namespace testwake
