// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::php {

Ecosystem ecosystem();
std::unique_ptr<TaskSource> open_tasks(const FileTree& tree);
std::optional<Forwarding> forwarding(const Call& call);
Launching launching();
Runner phpunit_runner();
ProgramRules programs();
InstallRules install_rules();

}  // namespace testwake::tools::php
