// What is known of one test runner. Each has a file, and a row in runner.cpp.
#pragma once

#include "testwake/runners/blame.hpp"
#include "testwake/runners/cases.hpp"

namespace testwake::runners {

struct Runner {
  // Batch::runner.
  std::string_view name;
  // Both may throw Error for a report that cannot be read. Without a report, `cases` is null.
  Blame (*blame)(const Invocation&);
  std::vector<FoundCase> (*cases)(const std::string& report, const std::string& folder) = nullptr;
  // The option that is followed by the report's file, and any others that it needs.
  std::string_view report_option;
  Strings more_report_options;
  std::optional<int> no_tests_code;
  // Testing a member tests what it depends on first.
  bool tests_dependencies = false;
};

// Runners end with their summary. This is the log's end, without colours.
std::string plain_tail(const ChunkSource& log);

Runner cargo_runner();
Runner gradle_runner();
Runner jest_runner();
Runner maven_runner();
Runner pytest_runner();
Runner vitest_runner();

}  // namespace testwake::runners
