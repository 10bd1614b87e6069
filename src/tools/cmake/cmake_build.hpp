// What is made from what in a CMake build folder, as its Ninja files or Makefiles say.
#pragma once

#include <map>

#include "testwake/base/environment.hpp"
#include "testwake/base/text.hpp"

namespace testwake::tools::cmake {

// Paths are absolute.
struct Build {
  struct Step {
    // With all that only has to come first, since that may make files which no rule names.
    Strings inputs;
    // Otherwise its name is an alias.
    bool makes_file = false;
    // Its compiler has said which files it included.
    bool has_includes = false;
  };

  std::string folder;
  // By output. Empty if the generator's files do not tell enough.
  std::map<std::string, Step> steps;
  // What CMake made the build files from.
  Strings configuration;
  bool measures_coverage = false;
};

// Of the build folder that holds `inside`.
Build read_build(const std::string& inside, const Environment& environment);
// Gives each step a context that claims its sources, and that whoever uses its output needs.
void claim_build(const Build& build, const std::string& root);

}  // namespace testwake::tools::cmake
