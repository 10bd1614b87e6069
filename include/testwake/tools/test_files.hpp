// Telling test files by their names and what they hold, in any language.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

struct TestKind {
  // Package::type of the toolchain that runs such files; empty if testwake has none.
  std::string_view type;
  // Each run opens the files that it runs, since no build stands in between.
  bool is_interpreted = false;
};

// By its path alone.
std::optional<TestKind> kind_of_test_file(std::string_view file);
// It has a test file's name, and defines a test.
bool holds_tests(const FileTree& tree, const FileEntry& file);
// The start of a test file in which its language says when it is built. Empty for other files, and
// nothing if it cannot be read as listed. The file does not count as read, so that an edit below
// its header keeps a remembered workspace, which compares the headers instead.
std::optional<std::string> header_of_test(const FileTree& tree, const FileEntry& file);
// It lies in a folder of documentation, examples or data, where such names mean little.
bool is_among_samples(std::string_view file);
// The files that hold tests, outside samples, fixtures, templates and vendored code.
std::vector<const FileEntry*> real_test_files(const FileTree& tree,
                                              const std::function<bool(std::string_view)>& wanted);

}  // namespace testwake::tools
