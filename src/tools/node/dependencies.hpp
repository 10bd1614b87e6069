// Links from the dependency specifiers of npm, pnpm, Yarn and Bun.
#pragma once

#include "../common/discovery/links.hpp"
#include "../common/discovery/manifest.hpp"

namespace testwake::tools::node {

struct Resolver {
  const FileTree& tree;
  // The packages of the same workspace.
  const NameIndex& siblings;
  // For a specifier that can only mean a local package, and matches no sibling.
  const NameIndex& everywhere;
  // The workspace's package.json and pnpm-workspace.yaml, which hold its catalogs.
  const Manifest& root;
  const Manifest& pnpm;
};

// Records a problem if a table of dependencies has the wrong shape.
void check_dependencies(Manifest& manifest);
void link_dependencies(Package& package, const Manifest& manifest, const Resolver& resolver);
// `overrides` and `resolutions` that lead to local packages, and pnpm's patch files.
void link_overrides(Package& package, const Manifest& manifest, const Resolver& resolver);

}  // namespace testwake::tools::node
