#include "../common/runners/runner.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::cargo {
namespace {

Blame blame_compiler(std::string_view output) {
  static const Pattern not_compiled(R"((?m)^error: could not compile `([^`]+)`( \(lib\))?)");
  Blame blame;
  for (const auto& each : not_compiled.all(output))
    (each[2].empty() ? blame.failed : blame.broken).emplace_back(each[1]);
  return blame;
}

Blame blame_cargo(const Invocation& invocation) {
  // Only at the very end: a test may print the same of a cargo that it ran itself.
  static const Pattern summary(R"(\nerror: (\d+) targets? failed:\n((?: +`[^\n]*`\n)+)$)");
  static const Pattern target(R"(`-p ([^\s`@]+))");
  const std::string output = plain_tail(invocation.log);
  Blame blame;
  if (const auto found = summary.first(output)) {
    for (const auto& each : target.all((*found)[2])) blame.failed.emplace_back(each[1]);
    blame.others_passed = std::to_string(blame.failed.size()) == (*found)[1];
    return blame;
  }
  return blame_compiler(output);
}

// After its summary, nextest lists the tests that did not pass. A binary's id starts with the name
// of its package.
Blame blame_nextest(const Invocation& invocation) {
  static const Pattern summary(R"(^ Summary \[[^\]]*\] (\d+)(/\d+)? tests? run: (\d+) passed)");
  static const Pattern failure(
      R"((?m)^ *(?:TRY \d+ )?(?:X?FAIL|TIMEOUT|TMT|ABORT|LEAK-FAIL|LKFAIL|SIG[A-Z]+|SEGV|ABRT) )"
      R"(\[[^\]]*\] (?:\([^)]*\) )?([\w-]+))");
  const std::string output = plain_tail(invocation.log);
  const size_t start = output.rfind(" Summary [");
  const auto tail = std::string_view(output).substr(std::min(start, output.size()));
  const auto counts = summary.first(tail);
  if (!counts) return blame_compiler(output);
  Blame blame;
  for (const auto& each : failure.all(tail)) blame.failed.emplace_back(each[1]);
  const auto number = [&](size_t group) {
    return std::strtoul(std::string((*counts)[group]).c_str(), nullptr, 10);
  };
  blame.others_passed =
      !blame.failed.empty() && (*counts)[2].empty() && number(1) - number(3) == blame.failed.size();
  return blame;
}

}  // namespace

Runner cargo_runner(std::string_view name) {
  return {
      .name = name, .blame = blame_cargo, .companions = companions(), .case_owners = case_owners};
}

Runner nextest_runner(std::string_view name) {
  constexpr int kNoTestsRun = 4;
  return {.name = name,
          .blame = blame_nextest,
          .no_tests_code = kNoTestsRun,
          .companions = companions()};
}

}  // namespace testwake::tools::cargo
