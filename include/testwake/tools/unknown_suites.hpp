// Tests that discovery passes over: those of a toolchain that it does not know, and those that lie
// in no package.
#pragma once

#include <functional>
#include <vector>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools {

using FileTest = std::function<bool(std::string_view file)>;

// A manifest for each folder that has one of such a toolchain, and tests in its language.
std::vector<RepoPath> unknown_suites(const FileTree& tree);
// What such a manifest's toolchain usually tests with; empty for any other path.
std::string usual_test_for(std::string_view manifest);

// For the test files that `is_loose`: one test folder or test file for each folder that should have
// a command. That folder is its parent.
std::vector<RepoPath> loose_tests(const FileTree& tree, const FileTest& is_loose);
// Adds a package for the tests that lie in none and name their own runner.
void add_packages_for_loose_tests(const FileTree& tree, const FileTest& is_settled,
                                  std::vector<Package>& packages);

}  // namespace testwake::tools
