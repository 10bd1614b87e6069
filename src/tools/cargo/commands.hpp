// A workspace's tests: a run with the default features, and another with all that build together.
#pragma once

#include "../common/discovery/survey.hpp"
#include "crate_sources.hpp"
#include "crates.hpp"

namespace testwake::tools::cargo {

// Such as ` --features a/x,a/y`, or nothing for no features.
std::string feature_flag(Strings features, const std::string& prefix);

// Gives the root's packages their commands. `files` and `packages` run parallel to `crates`.
void add_commands(const FileTree& tree, const Crates& crates, size_t root,
                  const CrateSources& crate_sources, const std::vector<Files>& files,
                  std::vector<Package>& packages);

}  // namespace testwake::tools::cargo
