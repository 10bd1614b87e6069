// Which of the registry's tables speak of a project, and what they say together.
#pragma once

#include "testwake/model/registry.hpp"

namespace testwake::graph {

// By its name or its path, either of them literally or as a glob.
bool is_matched(const std::string& pattern, const Project& project);

// By project: whether the patterns take it. A later one with a leading `!` takes projects back.
// Throws Error for a pattern that matches none.
std::vector<bool> matched_by(const std::vector<Written>& patterns,
                             const std::vector<const Project*>& projects);

// `[defaults]`, `[defaults.TYPE]`, the globs in order, and then its own table, if it has one.
// Lists add up, and of other keys the last counts.
RegistryEntry settings_of(const Registry& registry, const Project& project,
                          const RegistryEntry* own);
const RegistryEntry* table_of(const Registry& registry, const Project& project);
// Whether its own table or a glob sets the key, which then wins over `[runs]` and `[tasks]`.
bool is_set_for(const Registry& registry, const Project& project, std::string_view key);

// Globs that are written from the folder, as globs from the workspace's root.
Strings outputs_in(const RepoPath& folder, const std::vector<Written>& outputs);

}  // namespace testwake::graph
