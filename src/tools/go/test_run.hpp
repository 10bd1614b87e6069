// One `go test`: lists its packages, leaves out those that the job skips, and reports the rest.
#pragma once

#include "../common/units/shim.hpp"
#include "go_call.hpp"

namespace testwake::tools::go {

// The number after "go1."; 0 for any other text.
long minor_version_of(std::string_view version);
inline constexpr long kOldestMinor = 19;

// Both give go's exit code.
int run_go_test(ShimContext& shim, Call call, std::string run_folder);
int run_whole(const ShimContext& shim, Call call, std::string_view reason);

}  // namespace testwake::tools::go
