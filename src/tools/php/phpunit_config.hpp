// Which files a folder's phpunit.xml has PHPUnit, or Pest, run.
#pragma once

#include <array>

#include "testwake/base/glob.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools::php {

// In the order in which PHPUnit looks for them.
inline constexpr std::array<std::string_view, 3> kPhpunitFiles{"phpunit.xml", "phpunit.dist.xml",
                                                               "phpunit.xml.dist"};

class PhpunitConfig {
 public:
  static PhpunitConfig read(const FileTree& tree, const RepoPath& folder);

  // Empty if there is none.
  RepoPath file;
  std::string problem;
  // A folder on the command line runs what the suites would run in it.
  bool is_plain = true;

  bool has_suites() const { return !entries_.empty(); }
  // The folder or file of a suite through which this file is run.
  std::optional<std::string_view> start_of(std::string_view test) const;

 private:
  struct Entry {
    Glob place;
    std::string prefix;
    std::string suffix;
    std::vector<Glob> excluded;
  };

  std::vector<Entry> entries_;
};

}  // namespace testwake::tools::php
