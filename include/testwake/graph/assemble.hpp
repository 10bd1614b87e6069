// Turns packages and registry entries into projects with edges.
#pragma once

#include <functional>
#include <vector>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"
#include "testwake/model/registry.hpp"

namespace testwake::graph {

// The usual test command of a type, in a folder.
using DefaultTest = std::function<Command(const std::string&, const RepoPath&)>;

// Adds the edges and references that source files show.
using LinkSources = std::function<void(Workspace&)>;

// Throws Error for a mistake in the registry.
Workspace assemble(const std::vector<Package>& packages, const Registry& registry,
                   const FileTree& tree, const DefaultTest& default_test,
                   const LinkSources& link_sources);

// Whether its own table or a glob says how the project is tested.
bool has_test_setting(const Registry& registry, const Project& project);

// Merges edges to the same project, keeping the widest meaning, and drops those to itself.
void merge_edges(Workspace& workspace);

}  // namespace testwake::graph
