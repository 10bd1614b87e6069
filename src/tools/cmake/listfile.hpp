#pragma once

#include <string>
#include <vector>

#include "testwake/base/text.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools::cmake {

struct Call {
  // In lower case.
  std::string name;
  // Unquoted, with nothing expanded.
  Strings arguments;
  int line = 0;
};

// The commands of a CMakeLists.txt or a .cmake file. A fault goes into `problem`.
std::vector<Call> read_listfile(const FileTree& tree, const RepoPath& file, std::string& problem);

}  // namespace testwake::tools::cmake
