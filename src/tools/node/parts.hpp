// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::node {

// Where in a job's folder the plug-ins lie. Coverage tools and compilers' hooks skip node_modules.
inline constexpr std::string_view kPluginFolder = "testwake-plugins/node_modules";

Ecosystem ecosystem();
std::unique_ptr<TaskSource> open_tasks(const FileTree& tree);
std::unique_ptr<StepSource> open_steps(const FileTree& tree);
// For each project.json.
void add_nx_packages(const FileTree& tree, std::vector<Package>& packages);
void add_task_packages(const FileTree& tree, std::vector<Package>& packages);
Runner jest_runner();
Runner vitest_runner();
Adapter javascript_adapter();
// The content of a file in plugins/.
std::string_view plugin_source(std::string_view name);
Strings scripts_named_by(const Strings& words, const Strings& folders);
std::optional<std::string> last_command_of_script(const CallSite& site, const RepoPath& folder,
                                                  const std::string& words);
std::optional<Forwarding> forwarding(const Call& call);
ReadRules reads();
ProgramRules programs();
InstallRules install_rules();
std::optional<Uninstalled> uninstalled(const Disk& disk, const Project& project,
                                       const Strings& package_folders);

}  // namespace testwake::tools::node
