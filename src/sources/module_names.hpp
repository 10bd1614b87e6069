// Files by the names that Python imports and C includes give them.
#pragma once

#include <unordered_map>

#include "scanned_tree.hpp"
#include "testwake/model/project_index.hpp"

namespace testwake::sources {

// Each list is sorted by path.
using FilesByName = std::unordered_map<std::string_view, std::vector<const FileEntry*>>;

// "src/acme/core" for src/acme/core.py or src/acme/core/__init__.py.
std::string_view python_module_at(std::string_view file);
// "acme/core" for src/acme/core.py or src/acme/core/__init__.py of any project.
FilesByName python_modules(const ScannedTree& sources, const ProjectIndex& index,
                           const std::vector<Project>& projects);

// Headers and protobuf files, by each ending of their paths.
FilesByName headers(const ScannedTree& sources);

// A sibling with the name of one of these does not take its place.
bool is_python_builtin(std::string_view module_or_submodule);
bool is_node_builtin(std::string_view module);

}  // namespace testwake::sources
