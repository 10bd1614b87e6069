// Cargo builds all that the command asks for, and then starts each test program and rustdoc
// through testwake, which skips those that the job leaves out.
#pragma once

#include "desk.hpp"

namespace testwake::tools::cargo {

// All give an exit code.
int run_cargo_test(ShimContext& shim, const Desk& desk, const CargoCall& call);
int run_test_program(const ShimContext& shim, const Desk& desk, const Strings& command);
int run_doctests(const ShimContext& shim, const Desk& desk, const Strings& arguments);

}  // namespace testwake::tools::cargo
