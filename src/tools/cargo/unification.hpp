// Cargo builds each crate with every feature that any package of the invocation asks for, so a
// member's tests depend on the manifests of members that it does not depend on.
#pragma once

#include <string_view>
#include <vector>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools::cargo {

// Stands as Resolution::file for a digest that no single file gives.
inline constexpr std::string_view kUnifiedFeatures = "Cargo's feature unification";

// Null unless the project has a command that belongs to a Cargo workspace's run.
const Membership* cargo_membership(const Project& project);

// Gives each member a digest of what the whole run asks of the crates that it is built from.
void add_unified_features(Workspace& workspace, const FileTree& tree);

// The members whose digest the file may change.
std::vector<size_t> unified_with(const Workspace& workspace, const RepoPath& file);

// The other members of `run` that an invocation must name, for `members` to be built with the
// features that they have when it names all.
std::vector<size_t> cargo_companions(const Workspace& workspace, const FileTree& tree,
                                     const Batch& run, const std::vector<size_t>& members);

}  // namespace testwake::tools::cargo
