#include <fmt/format.h>

#include <cctype>

#include "../common/runners/lone_runner.hpp"
#include "jest_report.hpp"
#include "parts.hpp"
#include "testwake/base/files.hpp"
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

std::string url_escaped(std::string_view plain, std::string_view kept) {
  std::string escaped;
  for (const char each : plain) {
    const auto byte = static_cast<unsigned char>(each);
    const bool is_kept = std::isalnum(byte) != 0 || kept.find(each) != std::string_view::npos;
    escaped += is_kept ? std::string(1, each) : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

// Vite may refuse a file outside the project, but it always leaves a data URL to Node.
Strings with_reporter(std::string_view plugin, const std::string& file) {
  const std::string reporter = file + ".cjs";
  files::write_atomically(reporter, plugin_source(plugin));
  const std::string module = "export{default}from'file://" + url_escaped(reporter, "/") + "'";
  return {"--reporter=data:text/javascript," + url_escaped(module, "")};
}

// A command of one project needs no report, so it is left alone if it may have its own.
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
          .ask_for_report =
              [](const std::string& file) { return with_reporter("vitest_reporter.cjs", file); },
          .redirects_report = kRedirectsJsonReport,
          .may_ask = may_ask_vitest,
          .ask_for_list =
              [](const std::string& file) { return with_reporter("vitest_lister.cjs", file); }};
}

}  // namespace testwake::tools::node
