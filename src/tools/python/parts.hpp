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
std::vector<Meaning> meanings();
ProgramRules programs();
InstallRules install_rules();
std::optional<Uninstalled> uninstalled(const Disk& disk, const Project& project,
                                       const Strings& package_folders);
std::optional<Forwarding> forwarding(const Call& call);
Launching launching();
// A file of plugins/.
std::string_view plugin_source(std::string_view name);

namespace tox {
void adapt_to_machine(const FileTree& tree, const RepoPath& folder, process::ShellRun& run,
                      const ScratchPaths& scratch);
// Whether discovery made this command, which can also run without tox.
bool is_discovered_call(const Strings& words);
// Whether more arguments would reach one run of pytest, which starts in this absolute folder.
bool passes_arguments_to_pytest(const std::string& folder, const std::string& line);
}  // namespace tox

}  // namespace testwake::tools::python
