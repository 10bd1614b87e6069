// What to put in the registry for projects whose tests nothing runs.
#pragma once

#include "testwake/model/plan.hpp"
#include "testwake/report/registry_edit.hpp"

namespace testwake::report {

// Each gives the name of the table that it asks for.
std::string ask_for_command(const Project& project, RegistryEdit& edit);
// For one of Workspace::unknown_suites.
std::string ask_for_command(const Workspace& workspace, const RepoPath& suite, RegistryEdit& edit);
// Asks for a command for each selected project or folder that has test files and none; empty if
// none has.
std::string missing_commands(const Plan& plan);

}  // namespace testwake::report
