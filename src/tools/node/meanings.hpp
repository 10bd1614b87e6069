// What manifests, lockfiles and settings mean to Node, to a test runner, and to a package manager
// that only starts a script. One that installs reads them in full.
#pragma once

#include "testwake/tools/reads.hpp"

namespace testwake::tools::node {

std::vector<Meaning> meanings();
// Whether plugins/manifests.cjs claims what tests read by this absolute path.
bool is_claimed_by_plugins(std::string_view file);

// Some package managers compare the manifests with the lockfile before they start a script, and
// then install or fail. These give what such a check would find in an absolute folder: the same
// digest whenever all agree.
Digest unmet_by_pnpm(const std::string& folder);
Digest unmet_by_yarn(const std::string& folder);

}  // namespace testwake::tools::node
