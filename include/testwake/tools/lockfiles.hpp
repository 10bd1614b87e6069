// Lockfiles and version catalogs, by project.
#pragma once

#include <vector>

#include "testwake/model/changes.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools {

// Lists each file that is fully understood in Workspace::understood, and gives every project that
// it could affect a digest of its part. A project with none of `known_types` may run anything.
// With `only`, other files than those are not read, and count as a whole.
void narrow_lockfiles(Workspace& workspace, const std::vector<Package>& packages,
                      const FileTree& tree, const Strings& known_types,
                      const std::optional<Strings>& only);
// Those of the changed files that it might read. Selection needs no others.
Strings lockfiles_among(const std::vector<Change>& changes);

// Fills in Workspace::ecosystem_files and Project::unused_types.
void narrow_ecosystem_files(Workspace& workspace, const FileTree& tree);

// Adds what the manifests of a batch's members resolve together, such as Cargo's features.
void add_joint_resolutions(Workspace& workspace, const FileTree& tree);
// No single file gives such a resolution.
bool is_joint(const Resolution& resolution);
// The projects whose joint resolutions the file may change.
std::vector<size_t> jointly_resolved_by(const Workspace& workspace, const RepoPath& file);

}  // namespace testwake::tools
