#include "../common/runners/lone_runner.hpp"
#include "jest_report.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::node {
namespace {

// The report says nothing of errors outside tests, so the summary has to bear it out.
bool summary_agrees(const std::string& output, const Blame& blame) {
  static const Pattern summary(
      R"((?m)^ *Test Files +(\d+) failed(?: \| (\d+) passed)?(?: \| (\d+) skipped)? \((\d+)\))");
  static const Pattern trouble(R"((?m)^ *Errors +\d+ error|^ERROR: Coverage|\d+ obsolete)");
  const auto summaries = summary.all(output);
  if (summaries.empty()) return false;
  const auto count = [&](size_t group) {
    return std::strtoul(std::string(summaries.back()[group]).c_str(), nullptr, 10);
  };
  return count(1) == blame.failed_files.size() && count(4) == blame.ran_files->size() &&
         count(1) + count(2) + count(3) == count(4) && !trouble.found_in(output);
}

Blame blame_vitest(const Invocation& invocation) {
  Blame blame = read_file_results(formats::read_json(invocation.report, "Vitest's report"));
  blame.others_passed = blame.others_passed && invocation.exit_code == 1 &&
                        summary_agrees(plain_tail(invocation.log), blame);
  return blame;
}

// A reporter on Vitest's command line replaces those of its settings, which may be imported.
bool may_ask_vitest(const CallSite& site, const Command& command, const std::string& words) {
  static const Pattern elsewhere(R"( (?:-[cr]|--config|--root|--reporter)\b)");
  static const Pattern own_report(
      R"(\b(?:reporters|outputFile|mergeConfig)\b|(?:from|require\()\s*["']\.|export\s*\{)");
  if (!starts_without_report("vitest", words)) return false;
  Strings names;
  for (const char* stem : {"vitest.config.", "vite.config."}) {
    for (const char* ending : {"ts", "mts", "cts", "js", "mjs", "cjs"}) {
      names.push_back(std::string(stem) + ending);
    }
  }
  return !elsewhere.found_in(words) && !settings_match(site, command.folder, names, own_report);
}

}  // namespace

Runner vitest_runner() {
  return {.name = "vitest",
          .blame = blame_vitest,
          .cases = jest_cases,
          .report_option = "--outputFile.json=",
          .more_report_options = {"--reporter=json"},
          .redirects_report = kRedirectsJsonReport,
          .may_ask = may_ask_vitest,
          .keeps_output = {"--reporter=default"}};
}

}  // namespace testwake::tools::node
