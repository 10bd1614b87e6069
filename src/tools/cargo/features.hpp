#pragma once

#include "../common/discovery/survey.hpp"
#include "crate.hpp"

namespace testwake::tools::cargo {

// The features, beyond the default ones, without which some of the crate's tests are left out.
// Those that cannot build on a stable toolchain with no flags are not among them.
Strings features_for_tests(const FileTree& tree, const Crate& crate, const Files& sources,
                           std::string& problem);

}  // namespace testwake::tools::cargo
