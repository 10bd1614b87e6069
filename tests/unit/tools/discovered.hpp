#pragma once

#include <map>
#include <stdexcept>
#include <string>

#include "testwake/tools/discover.hpp"

namespace testwake {

using Contents = std::map<std::string, std::string>;

// What discovery makes of some files, as strings that a test can compare.
class Discovered {
 public:
  explicit Discovered(Contents contents, const Strings& ignored = {})
      : packages_(tools::discover(FileTree::in_memory(std::move(contents), ignored))) {}

  const Package& at(const std::string& folder) const {
    for (const auto& package : packages_) {
      if (path::display(package.path) == folder) return package;
    }
    throw std::out_of_range("no package at " + folder);
  }

  std::string projects() const {
    Strings paths;
    for (const auto& package : packages_) {
      if (package.is_project) paths.push_back(path::display(package.path));
    }
    paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
    return text::join(paths, " ");
  }

  // A test-only link is shown in parentheses.
  std::string links(const std::string& folder) const {
    Strings targets;
    for (const auto& link : at(folder).links) {
      targets.push_back(link.test_only ? "(" + link.target + ")" : path::display(link.target));
    }
    return text::join(targets, " ");
  }

  std::string test(const std::string& folder) const {
    const Package& package = at(folder);
    const auto tests = package.part ? package.part->tests : package.own_tests();
    return tests.empty() ? "none" : tests.front().line;
  }

 private:
  std::vector<Package> packages_;
};

}  // namespace testwake
