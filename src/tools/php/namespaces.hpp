// Edges that no manifest declares: one autoloader lets code use any package of a monorepo.
#pragma once

#include <map>

#include "suites.hpp"

namespace testwake::tools::php {

class Namespaces {
 public:
  // Takes the prefixes that the package's `autoload` and `autoload-dev` map to folders.
  void add(const FileTree& tree, const Composer& composer, const FolderIndex& index,
           const std::vector<Folder>& folders);
  // Links the package to those whose namespaces its sources name.
  void link(const FileTree& tree, const Files& sources, const Folder& folder,
            Package& package) const;

 private:
  // By prefix, in lower case and without a backslash at its end.
  std::multimap<std::string, RepoPath, std::less<>> owners_;
};

// The files of an outer package's `files` and `classmap`, which any name may lead to.
void link_unnamed(const FileTree& tree, const Composer& outer, Package& package);

}  // namespace testwake::tools::php
