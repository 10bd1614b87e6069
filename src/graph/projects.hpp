// Which projects there are, and their names and commands.
#pragma once

#include <map>

#include "testwake/graph/assemble.hpp"

namespace testwake::graph {

using PackagesByFolder = std::map<std::string_view, std::vector<const Package*>>;

struct Draft {
  Project project;
  // Null for a project that only discovery found.
  const RegistryEntry* entry = nullptr;
  // What discovery called it, where the registry gives another name.
  std::string discovered_name;
  // What all the tables that speak of it say.
  RegistryEntry settings;
};

// Sorted by path, with unique names and no edges.
std::vector<Draft> draft_projects(const PackagesByFolder& packages, const Registry& registry,
                                  const FileTree& tree, const DefaultTest& default_test,
                                  Strings& warnings);

}  // namespace testwake::graph
