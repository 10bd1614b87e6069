#include "../common/runners/runner.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::gradle {
namespace {

std::string project_named(std::string_view path) { return path.empty() ? ":" : std::string(path); }

// Gradle reaches a project's `check` only once all that it depends on has passed.
Blame blame_gradle(const Invocation& invocation) {
  static const Pattern checked(R"((?m)^> Task (.*):check(?: UP-TO-DATE)?\r?$)");
  static const Pattern failed(
      R"((?m)^(?:Execution failed for task '(.*?):([^:']+)'|> Task (.*):(\S+) FAILED))");
  static const Pattern builds_library(R"(^(?:compile(?:Java|Kotlin|Groovy|Scala)|jar)$)");
  const std::string output = plain_tail(invocation.log);
  Blame blame;
  for (const auto& match : failed.all(output)) {
    const size_t group = match[2].empty() ? 3 : 1;
    (builds_library.found_in(match[group + 1]) ? blame.broken : blame.failed)
        .push_back(project_named(match[group]));
  }
  for (const auto& match : checked.all(output)) blame.passed.push_back(project_named(match[1]));
  return blame;
}

}  // namespace

Strings result_folders(const std::string& home) {
  const std::string results = home + "/build/test-results";
  Strings folders;
  for (const auto& task : files::names_in(results)) folders.push_back(path::join(results, task));
  return folders;
}

Runner gradle_runner() { return {.name = "gradle", .blame = blame_gradle}; }

}  // namespace testwake::tools::gradle
