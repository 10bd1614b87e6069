// Finds packages by their manifests. It reads files, and starts no toolchain.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools {

// The packages of every ecosystem, sorted by path. Bad manifests give Package::problem.
std::vector<Package> discover(const FileTree& tree);

// The values that a registry's `type` may take, other spellings such as "cargo" included.
Strings type_names();
// The Package::type that a registry's `type` stands for.
std::string canonical_type(std::string_view written);
// The usual test command of a type, for a folder in which discovery found none.
Command default_test(std::string_view type, const FileTree& tree, const RepoPath& folder);

}  // namespace testwake::tools
