#include "../common/runners/runner.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::cargo {
namespace {

Blame blame_cargo(const Invocation& invocation) {
  // Only at the very end: a test may print the same of a cargo that it ran itself.
  static const Pattern summary(R"(\nerror: (\d+) targets? failed:\n((?: +`[^\n]*`\n)+)$)");
  static const Pattern target(R"(`-p ([^\s`@]+))");
  static const Pattern not_compiled(R"((?m)^error: could not compile `([^`]+)`( \(lib\))?)");
  const std::string output = plain_tail(invocation.log);
  Blame blame;
  if (const auto found = summary.first(output)) {
    for (const auto& each : target.all((*found)[2])) blame.failed.emplace_back(each[1]);
    blame.others_passed = std::to_string(blame.failed.size()) == (*found)[1];
    return blame;
  }
  for (const auto& each : not_compiled.all(output)) {
    (each[2].empty() ? blame.failed : blame.broken).emplace_back(each[1]);
  }
  return blame;
}

}  // namespace

Runner cargo_runner(std::string_view name) {
  return {
      .name = name, .blame = blame_cargo, .companions = companions(), .case_owners = case_owners};
}

}  // namespace testwake::tools::cargo
