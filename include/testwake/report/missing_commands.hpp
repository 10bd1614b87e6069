// What to put in the registry for projects whose tests nothing runs.
#pragma once

#include "testwake/model/plan.hpp"

namespace testwake::report {

// The registry lines that give a project a test command.
std::string table_asking_for_command(const Project& project);
// Asks for a command for each selected project that has test files and none; empty if none has.
std::string missing_commands(const Plan& plan, bool registry_lists_packages);

}  // namespace testwake::report
