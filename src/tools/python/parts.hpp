// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::python {

Ecosystem ecosystem();
Lockfiles lockfiles();
std::unique_ptr<TaskSource> open_tasks(const FileTree& tree);
Runner pytest_runner();
Adapter pytest_adapter();
ReadRules reads();
ProgramRules programs();
InstallRules install_rules();
std::optional<Forwarding> forwarding(const Call& call);

}  // namespace testwake::tools::python
