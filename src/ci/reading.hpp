// What the readers of plan files and reports share.
#pragma once

#include <string>

#include "testwake/formats/node.hpp"

namespace testwake::ci {

// Throws Error as "FILE: cause" unless the file holds a document of version 1.
formats::Node read_versioned(const std::string& file);

}  // namespace testwake::ci
