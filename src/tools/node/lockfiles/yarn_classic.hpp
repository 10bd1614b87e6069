#pragma once

#include <string_view>

#include "testwake/formats/node.hpp"

namespace testwake::tools::node {

// Yarn 1's own syntax, as the map that the same entries would be in YAML. Throws Error.
formats::Node parse_yarn_classic(std::string_view content);

}  // namespace testwake::tools::node
