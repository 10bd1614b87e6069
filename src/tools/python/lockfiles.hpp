// What the Python package managers have in common: one environment for all members.
#pragma once

#include "../common/lockfiles/readers.hpp"

namespace testwake::tools::python {

Lock read_uv(const Source& source);
Lock read_poetry(const Source& source);

// Lets a package from outside the repository be found by the names that it is likely imported by.
// pytest loads every plug-in that is installed, so those count for every member.
void install(Lock& lock, const std::string& name, EntryId entry);

}  // namespace testwake::tools::python
