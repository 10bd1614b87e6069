// Which packages must be built before they can be loaded, and by whose script.
#pragma once

#include "../common/discovery/manifest.hpp"

namespace testwake::tools::node {

// The root's runner has settings that may send imports of members to their sources.
bool redirects_imports(const FileTree& tree, const Manifest& root);
// It has a `build` script, and an entry point that git ignores.
bool needs_own_build(const FileTree& tree, const Manifest& manifest);
// Node would load a file that git ignores, and it has no `build` script to make it.
bool lacks_build(const FileTree& tree, const Manifest& manifest);
// What stands for `build` in a package that lacks it: the script that its workspace root's `build`
// starts in each member, else `compile`. Empty if it has neither.
std::string other_build_script(const Manifest& manifest, const Manifest* root);
// The root's `build` script may make such files, and its tests would load them.
bool builds_members(const FileTree& tree, const Manifest& root);

}  // namespace testwake::tools::node
