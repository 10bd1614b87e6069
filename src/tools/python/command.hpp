// The line that runs a Python package's tests.
#pragma once

#include <string>
#include <vector>

#include "../common/discovery/survey.hpp"
#include "distribution.hpp"

namespace testwake::tools::python {

struct Suite {
  const Distribution& package;
  // The workspace that lists the package, else the package itself.
  const Distribution& root;
  Files files;
  // The projects inside it that run their own tests.
  std::vector<RepoPath> nested;
};

// "uv", "poetry", "pdm", or empty. A lockfile says more than a table of settings.
std::string manager_of(const FileTree& tree, const Distribution& root);
// The line for a PDM or Hatch test script, or empty.
std::string own_script(const Distribution& package, std::string_view manager);
std::string pytest_program(const Suite& suite, const std::string& manager);
// Whether pytest would collect the file with its default settings.
bool has_pytest_name(std::string_view file);
std::string test_line(const FileTree& tree, const Suite& suite);

}  // namespace testwake::tools::python
