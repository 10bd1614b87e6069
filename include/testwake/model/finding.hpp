#pragma once

#include <string>

#include "testwake/base/text.hpp"

namespace testwake {

// Something that `doctor` has to say.
struct Finding {
  // For programs, such as "missing-toolchain".
  std::string kind;
  // Runs fail or cannot narrow until it is mended. Otherwise it is advice.
  bool is_problem = false;
  std::string title;
  Strings details;
  std::string cure;
  // TOML that cures it, where that can be given. Its keys replace those of registry.toml.
  std::string settings;
};

}  // namespace testwake
