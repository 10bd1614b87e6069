// Gemfile.lock.
#pragma once

#include <map>

#include "testwake/base/text.hpp"

namespace testwake::tools::ruby {

struct LockedGem {
  // Its lines, for every platform, with those of its source and its checksums.
  std::string content;
  Strings dependencies;
  // It comes from a path.
  bool is_local = false;
};

struct LockedBundle {
  std::map<std::string, LockedGem, std::less<>> gems;
  // The lines of DEPENDENCIES, by name.
  std::multimap<std::string, std::string> wanted;
  // Platforms, and the versions of Ruby and Bundler.
  std::string settings;
};

// Throws Error for whatever it does not know.
LockedBundle parse_lockfile(std::string_view content);

}  // namespace testwake::tools::ruby
