// What to put in the registry for projects whose tests nothing runs.
#pragma once

#include "testwake/model/plan.hpp"

namespace testwake::report {

// The registry lines that give a project a test command.
std::string table_asking_for_command(const Project& project);
// The name and path for the table of one of Workspace::unknown_suites.
Project project_for_suite(const Workspace& workspace, const RepoPath& manifest);
// Asks for a command for each selected project or folder that has test files and none; empty if
// none has.
std::string missing_commands(const Plan& plan, bool registry_lists_packages);

}  // namespace testwake::report
