// One root's suite: its steps, and the tests that it runs in each package.
#pragma once

#include <set>

#include "outline.hpp"
#include "steps.hpp"

namespace testwake::tools {

// Packages go by their positions.
struct SuiteReading {
  RootScript script;
  RunParts tests;
  // The types of the packages whose tests it is seen to run.
  std::set<std::string> types;
  // By type: a command that runs whole, and may test any package of that type.
  std::map<std::string, std::string> left_to;
  // The commands that run as they are written.
  std::vector<Command> whole;
};

// The type of the task runner whose `test` is the package's command. Else its own type.
std::string runner_type(const FileTree& tree, const Package& package);

// `below` are the other packages in or below the root's folder.
SuiteReading read_suite(const FileTree& tree, const StepSources& sources, const SuiteEntry& entry,
                        size_t root, const std::vector<size_t>& below,
                        std::vector<Package>& packages);

}  // namespace testwake::tools
