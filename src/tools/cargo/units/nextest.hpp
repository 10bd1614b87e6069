// `cargo nextest run`, by test. nextest lists and starts every test as it always does, through
// testwake as its target runner, which ends at once for a test that the job leaves out.
#pragma once

#include "desk.hpp"

namespace testwake::tools::cargo {

// cargo starts this in place of cargo-nextest, with the variables that it gives its subcommands.
inline constexpr std::string_view kNextestStarter = "cargo-testwake-nextest";

// Empty if the run can be narrowed.
std::string reason_against_nextest(ShimContext& shim, const Desk& desk, const CargoCall& call);

// These give an exit code, and come in the order in which they start each other.
int run_nextest(ShimContext& shim, const Desk& desk, const CargoCall& call);
int start_nextest(ShimContext& shim, const Strings& arguments);
// In place of the cargo that nextest starts, to keep a copy of its messages.
int build_for_nextest(const ShimContext& shim, const Desk& desk, const Strings& arguments);
int run_for_nextest(const ShimContext& shim, const Desk& desk, const Strings& command);

}  // namespace testwake::tools::cargo
