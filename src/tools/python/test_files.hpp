// Telling which Python files hold tests, and for which runner.
#pragma once

#include "../common/discovery/survey.hpp"
#include "distribution.hpp"

namespace testwake::tools::python {

// Whether pytest would collect the file with its default settings.
bool has_pytest_name(std::string_view file);

// Names that no runner of pytest's kind looks for: api_tests.py, and a test folder's __init__.py.
bool has_rare_name(std::string_view file);

// What a file's text shows.
struct TestStyle {
  static TestStyle of(const FileTree& tree, const FileEntry& file);

  // A class that derives from a TestCase, or has tests and derives from anything.
  bool has_test_cases = false;
  // Tests that unittest would pass over.
  bool has_plain_tests = false;
  // It defines `load_tests`.
  bool has_loader = false;

  bool has_tests() const { return has_test_cases || has_plain_tests; }
};

// By pytest's rules under these settings, or else by those of unittest and Django.
bool is_test_file(const FileTree& tree, const Distribution& settings, const FileEntry& file);
// Whether pytest finds tests in other files than those, as it does doctests. `sources` are the
// folder's own Python files.
bool has_other_tests(const FileTree& tree, const Distribution& settings, const RepoPath& folder,
                     const Files& sources);

// Test files that no manifest lies above.
struct LooseTests {
  RepoPath folder;
  // The folder of the code that they test, where their runner starts.
  RepoPath home;
  // The first of them, which stands for a manifest.
  RepoPath file;
};
std::vector<LooseTests> loose_tests(const Survey& survey, const FolderIndex& packages);

}  // namespace testwake::tools::python
