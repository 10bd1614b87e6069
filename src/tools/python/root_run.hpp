// Dividing one pytest run among the packages whose tests it collects.
#pragma once

#include "../tool.hpp"
#include "command.hpp"

namespace testwake::tools::python {

// A project with tests, below a root that configures pytest.
struct Nested {
  // A position in the packages.
  size_t package = 0;
  const Distribution* distribution = nullptr;
  // It is in the root's uv workspace.
  bool is_listed = false;
  // tox gives it its command.
  bool is_settled = false;
};

// Where the root evidently runs the tests of nested projects, they get that run in place of one in
// their own folder. If it cannot be narrowed, the root alone keeps it.
void narrow_root_run(const FileTree& tree, const Suite& suite, size_t root,
                     const std::vector<Nested>& nested, std::vector<Package>& packages);

// Ecosystem::split_run.
std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages);

}  // namespace testwake::tools::python
