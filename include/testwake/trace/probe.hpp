#pragma once

#include <string>

namespace testwake::trace {

// False in a build without the tracer.
bool is_built_in();

// Whether a command could be traced here, learned without running one.
bool can_trace();

// Whether something listens now at one of Trace::refused.
bool is_served(const std::string& address);

}  // namespace testwake::trace
