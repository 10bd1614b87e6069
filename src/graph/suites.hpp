// Which roots' suites hold beside the registry, and what they make of each project's tests.
#pragma once

#include <set>

#include "projects.hpp"

namespace testwake::graph {

using SuiteRoots = std::set<RepoPath>;

// A suite gives way where the registry says how its root is tested, or turns discovery off.
SuiteRoots roots_in_force(const PackagesByFolder& packages, const Registry& registry,
                          const std::vector<Draft>& drafts);

// Puts the packages' parts of those suites in place of their own conventions.
void take_parts(const std::vector<const Package*>& packages, const SuiteRoots& roots,
                Project& project);

// What the registry asks of a project's tests holds for the command that runs them whole.
void pass_settings_on(std::vector<Project>& projects);

// Sets Workspace::suites and Workspace::unrun.
void add_suites(const PackagesByFolder& packages, const SuiteRoots& roots, const Registry& registry,
                Workspace& workspace);

}  // namespace testwake::graph
