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

// Sets Workspace::suites and Workspace::unrun.
void add_suites(const PackagesByFolder& packages, const SuiteRoots& roots, const Registry& registry,
                Workspace& workspace);

}  // namespace testwake::graph
