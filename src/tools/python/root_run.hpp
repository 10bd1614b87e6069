// Narrowing a root's pytest run to each of its members.
#pragma once

#include "command.hpp"

namespace testwake::tools::python {

// A project with tests, below a root that configures pytest.
struct Nested {
  // A position in the packages.
  size_t package = 0;
  const Distribution* distribution = nullptr;
  // It is in the root's uv workspace.
  bool is_listed = false;
};

// Where the root evidently runs the tests of nested projects, they get that run in place of one in
// their own folder. If it cannot be narrowed, the root alone keeps it.
void narrow_root_run(const FileTree& tree, const Suite& suite, size_t root,
                     const std::vector<Nested>& nested, std::vector<Package>& packages);

}  // namespace testwake::tools::python
