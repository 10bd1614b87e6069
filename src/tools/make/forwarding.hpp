#pragma once

#include "../common/arguments/forwarding.hpp"

namespace testwake::tools::make {

// For make, just and Task.
std::optional<Forwarding> forwarding(const Call& call);

}  // namespace testwake::tools::make
