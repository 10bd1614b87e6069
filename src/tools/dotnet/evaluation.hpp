#pragma once

#include <vector>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools::dotnet {

// What MSBuild could make of a project file and its imports, under any configuration.
struct Evaluation {
  // With its problem, and its links to files.
  Package package;
  // Project files, which may hold wildcards.
  std::vector<std::pair<RepoPath, Origin>> project_references;
  bool is_test_project = false;
};

Evaluation evaluate(const FileTree& tree, const RepoPath& project_file);

}  // namespace testwake::tools::dotnet
