// testwake is a shim for cargo, and again for the programs that a test run starts through its desk.
#include "adapters.hpp"

#include "../../common/units/marking.hpp"
#include "cargo_test.hpp"
#include "nextest.hpp"
#include "single_tests.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::cargo {
namespace {

int run_as_helper(ShimContext& shim, const Desk& desk, const Strings& arguments) {
  const std::string& link = arguments.front();
  const Strings rest(arguments.begin() + 1, arguments.end());
  if (link == desk.rustdoc) return run_doctests(shim, desk, rest);
  if (link == desk.builder) return build_for_nextest(shim, desk, rest);
  if (rest.empty()) return shim.exec_real(arguments);
  if (link == desk.starter) return start_single_tests(shim, rest);
  return link == desk.runner ? run_test_program(shim, desk, rest)
                             : run_for_nextest(shim, desk, rest);
}

int run_as_cargo_shim(ShimContext& shim, const Strings& arguments) {
  if (const auto desk = Desk::of_link(shim, arguments.front()))
    return run_as_helper(shim, *desk, arguments);

  const CargoCall call(shim.with_real_program(arguments));
  if (text::is_one_of(call.subcommand, {"build", "b", "check", "c", "clippy", "doc", "d"}))
    return process::become(shim.with_real_program(arguments), shim.clean_environment());
  if (!text::is_one_of(call.subcommand, {"test", "t", "llvm-cov", "tarpaulin"}) &&
      !call.runs_nextest())
    return shim.exec_real(arguments);
  const Desk desk(shim.join_runs("cargo"));
  if (desk.folder.empty()) return shim.decline(kSecondRun, arguments);
  mark::work_for(marks::kSearch);
  std::string unsupported_reason = call.unsupported_reason(shim.environment());
  if (unsupported_reason.empty()) unsupported_reason = desk.prepare(shim, call);
  if (unsupported_reason.empty() && call.runs_nextest())
    unsupported_reason = reason_against_nextest(shim, desk, call);
  mark::work_for(unsupported_reason.empty() ? marks::kServing : marks::kShared);
  if (!unsupported_reason.empty()) return shim.decline(unsupported_reason, arguments);
  return call.runs_nextest() ? run_nextest(shim, desk, call) : run_cargo_test(shim, desk, call);
}

}  // namespace

Adapter cargo_adapter() {
  return {.name = "cargo",
          .signs = R"((?i)\bcargo\b[^.])",
          .program = "cargo",
          .run_as_shim = run_as_cargo_shim,
          .joins_runs = true};
}

Adapter nextest_adapter() {
  return {.name = "nextest",
          .signs = R"(\bnextest\b)",
          .program = kNextestStarter,
          .run_as_shim = start_nextest,
          .joins_runs = true};
}

}  // namespace testwake::tools::cargo
