// What becomes of a task runner's `test`, such as a Makefile's, beside other toolchains' packages.
#pragma once

#include <functional>

#include "step_source.hpp"

namespace testwake::tools {

// It becomes the command of a package that is alone in its folder, and gives way to a package's own
// script. Otherwise it stays a package, whose suite is read later. `packages` are sorted by path.
void settle_task_runners(const FileTree& tree, const std::function<const StepSources&()>& sources,
                         std::vector<Package>& packages);

}  // namespace testwake::tools
