#include <map>

#include "../common/runners/runner.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::maven {
namespace {

// The last summary is the reactor's own. Tests may have printed others before it.
std::string_view last_summary(std::string_view output) {
  const size_t start = output.rfind("] Reactor Summary");
  const size_t end = output.find("] BUILD FAILURE", start);
  return end == std::string_view::npos ? "" : output.substr(start, end - start);
}

// A row may have the module's version after its name.
Strings names_in(std::string_view row) {
  static const Pattern versioned(R"(^(.+) \d\S*$)");
  Strings names{std::string(row)};
  if (const auto found = versioned.first(row)) names.emplace_back((*found)[1]);
  return names;
}

Blame blame_maven(const Invocation& invocation) {
  static const Pattern row(
      R"((?m)^\[[A-Z]+\] (.+?) \.* ?(SUCCESS|FAILURE|SKIPPED)(?: \[.*\])?\r?$)");
  const std::string output = plain_tail(invocation.log);
  std::map<std::string, Strings> verdicts;
  for (const auto& match : row.all(last_summary(output))) {
    for (const auto& name : names_in(match[1])) verdicts[name].emplace_back(match[2]);
  }
  Blame blame;
  for (auto& [name, given] : verdicts) {
    // Modules may share a name.
    sort_unique(given);
    if (given == Strings{"SUCCESS"}) blame.passed.push_back(name);
    if (given == Strings{"FAILURE"}) blame.failed.push_back(name);
    if (given == Strings{"SKIPPED"}) blame.skipped.push_back(name);
  }
  return blame;
}

}  // namespace

Runner maven_runner() {
  return {.name = "maven",
          .blame = blame_maven,
          .tests_dependencies = true,
          .marks_test_processes = true};
}

}  // namespace testwake::tools::maven
