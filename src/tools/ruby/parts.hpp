// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::ruby {

Ecosystem ecosystem();
Lock read_gemfile_lock(const Source& source);
PassCheck check_for(const std::string& line);
std::optional<Forwarding> forwarding(const Call& call);
ProgramRules programs();
InstallRules install_rules();
std::optional<Uninstalled> uninstalled(const Disk& disk, const Project& project,
                                       const Strings& package_folders);

}  // namespace testwake::tools::ruby
