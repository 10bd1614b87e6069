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
  // The packages that a command which runs whole may test too.
  struct Cover {
    size_t tester = 0;
    std::string line;
  };
  std::map<size_t, Cover> left_to;
  // Those that the suite asks to be tested one at a time.
  std::set<size_t> serial;
  // The commands that run as they are written.
  std::vector<Command> whole;
};

// `below` are the other packages in or below the root's folder.
SuiteReading read_suite(const FileTree& tree, const StepSources& sources, const SuiteEntry& entry,
                        size_t root, const std::vector<size_t>& below,
                        std::vector<Package>& packages);

}  // namespace testwake::tools
