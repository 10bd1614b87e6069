// `go test`, by package. testwake is a shim for go, and again for each test binary through -exec,
// which also keeps go from answering out of its own cache.
#include "../common/units/adapter.hpp"
#include "../common/units/marking.hpp"
#include "parts.hpp"
#include "test_binary.hpp"
#include "test_run.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::go {
namespace {

// Such a call makes nothing that a test could use, and is never left out. It would ask git for a
// stamp that it has no use for, and git's answer depends on every file.
int look_at_packages(const ShimContext& shim, const Call& call) {
  mark::work_for(marks::kSearch);
  const auto version = process::capture(shim.with_real_program({"go", "env", "GOVERSION"}),
                                        files::real_path(call.folder).value_or(call.folder),
                                        shim.clean_environment());
  return shim.exec_real(minor_version_of(version.out) >= kOldestMinor
                            ? call.narrowed_to({}, {"-buildvcs=false"})
                            : call.arguments);
}

int run_as_go_shim(ShimContext& shim, const Strings& arguments) {
  Call call(arguments);
  if (call.verb == kWrapperVerb && arguments.size() > 3)
    return run_test_binary(shim, arguments[2], Strings(arguments.begin() + 3, arguments.end()));
  if (call.verb == kToolVerb && arguments.size() > 3)
    return run_tool(shim, arguments[2], Strings(arguments.begin() + 3, arguments.end()));
  if (text::is_one_of(call.verb, {"list", "vet"})) return look_at_packages(shim, call);
  if (text::is_one_of(call.verb, {"build", "install", "run", "generate", "tool"})) {
    // A driver's listings are taken for a search for tests, but these decide what is built.
    const std::string context = "go " + call.verb;
    mark::need(marks::kShared, context);
    mark::work_for(context);
  }
  if (call.verb != "test") return shim.exec_real(arguments);
  std::string folder = shim.join_runs("go");
  return folder.empty() ? run_whole(shim, std::move(call), kSecondRun)
                        : run_go_test(shim, std::move(call), std::move(folder));
}

}  // namespace

Adapter go_adapter() {
  return {.name = "go test",
          .signs = R"((?i:\bgo(?:cmd|_?bin)?)[)}"']*\s+(?:-C[ =]\S+\s+)?test\b|\bgotestsum\b)",
          .program = "go",
          .run_as_shim = run_as_go_shim,
          .joins_runs = true};
}

}  // namespace testwake::tools::go
