#pragma once

namespace testwake::trace {

// Whether a command could be traced here, learned without running one.
bool can_trace();

}  // namespace testwake::trace
