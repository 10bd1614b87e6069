// The tests of one libtest program as units. Those that have to run share one process, as they do
// in a bare run, and the tracer tells their reads apart by their threads.
#pragma once

#include "desk.hpp"

namespace testwake::tools::cargo {

struct SingleTestsRun {
  // Nothing if the program has to be one unit. No test has run or been reported then.
  std::optional<int> code;
  // Why; empty if it has no test to run.
  std::string reason;
};

SingleTestsRun run_single_tests(ShimContext& shim, const Desk& desk, const DeskBuild& build,
                                const CargoUnit& unit, const Strings& command);
// Announces the tests' threads and becomes their program. `arguments` are the file that lists
// them, and the command.
int start_single_tests(const ShimContext& shim, const Strings& arguments);

}  // namespace testwake::tools::cargo
