#pragma once

#include <fmt/format.h>

#include "../../common/discovery/manifest.hpp"
#include "testwake/base/error.hpp"

namespace testwake::tools::node {

// Throws Error if the file is broken, since tasks would go missing or run out of order.
inline const Manifest& sound(const Manifest& manifest) {
  if (manifest.problem.empty()) return manifest;
  throw Error(fmt::format("{}\nMend it: tasks cannot be found without it.", manifest.problem));
}

}  // namespace testwake::tools::node
