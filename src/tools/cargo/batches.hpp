// The features that a workspace's members give each other in its batches.
#pragma once

#include "testwake/model/file_tree.hpp"
#include "testwake/tools/blame.hpp"

namespace testwake::tools::cargo {

// Batch::runner for a run that stands for `--workspace`. A member that is tested by another command
// gives features to it too.
inline constexpr std::string_view kWorkspaceRunner = "cargo";
// The same for a run of some members, which take features only from each other.
inline constexpr std::string_view kSelectionRunner = "cargo-selection";
// The same two for `cargo nextest run`.
inline constexpr std::string_view kNextestWorkspaceRunner = "nextest";
inline constexpr std::string_view kNextestSelectionRunner = "nextest-selection";

// Stands as Resolution::file for a digest that no single file gives.
inline constexpr std::string_view kUnifiedFeatures = "Cargo's feature unification";

// Gives each member a digest of what its batches ask of the crates that it is built from.
void add_unified_features(Workspace& workspace, const FileTree& tree);

// The members whose digest the file may change.
std::vector<size_t> unified_with(const Workspace& workspace, const RepoPath& file);

// The projects that an invocation must name too, for `members` to be built with the features that
// they have when it names all.
std::vector<Companion> cargo_companions(const Workspace& workspace, const FileTree& tree,
                                        const Batch& run, const std::vector<size_t>& members);

}  // namespace testwake::tools::cargo
