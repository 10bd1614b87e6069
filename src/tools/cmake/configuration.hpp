#pragma once

#include <set>
#include <vector>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools::cmake {

inline constexpr std::string_view kListfile = "CMakeLists.txt";

// What configuring a folder could do, with every branch taken.
struct Configuration {
  // With its name, links and problem.
  Package package;
  bool declares_project = false;
  // The folders that add_subdirectory makes part of it.
  std::set<RepoPath> added;
  // Its own folders that enable testing.
  std::set<RepoPath> testing;
  bool adds_tests = false;
  // The options that gate its tests.
  Strings test_options;
  // It builds an extension for Python, Node or Android.
  bool builds_extension = false;
};

Configuration configure(const FileTree& tree, const RepoPath& folder);

}  // namespace testwake::tools::cmake
