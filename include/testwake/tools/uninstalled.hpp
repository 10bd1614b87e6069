// Dependencies that projects declare and that are not installed.
#pragma once

#include <functional>

#include "testwake/model/finding.hpp"
#include "testwake/tools/programs.hpp"

namespace testwake::tools {

// `package_folders_of` gives those of the interpreters that a project's commands start.
Finding uninstalled_dependencies(const Workspace& workspace, const Disk& disk,
                                 const std::function<Strings(const Project&)>& package_folders_of);

}  // namespace testwake::tools
