#pragma once

#include "members.hpp"

namespace testwake::tools::node {

// Sets Package::build_is_guessed where nothing that the repository declares builds before a test.
void mark_guessed_builds(const FileTree& tree, Members members, std::vector<Package>& packages);

}  // namespace testwake::tools::node
