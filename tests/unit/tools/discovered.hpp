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

  // Every command, each after the folder that it runs in if that is not the package's.
  std::string tests(const std::string& folder) const {
    const Package& package = at(folder);
    std::vector<Command> commands = package.more_tests;
    if (package.test) commands.insert(commands.begin(), *package.test);
    return describe(package, commands);
  }

  std::string left_out(const std::string& folder) const {
    std::vector<Command> commands;
    for (const auto& each : at(folder).unrun) commands.push_back(each.command);
    return describe(at(folder), commands);
  }

 private:
  static std::string describe(const Package& package, const std::vector<Command>& commands) {
    Strings lines;
    lines.reserve(commands.size());
    for (const auto& [line, folder, membership] : commands) {
      lines.push_back(folder == package.path ? line
                                             : text::join({path::display(folder), line}, ": "));
    }
    return lines.empty() ? "none" : text::join(lines, "; ");
  }

  std::vector<Package> packages_;
};

}  // namespace testwake
