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

}  // namespace testwake::tools::ruby
