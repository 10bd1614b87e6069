#include "jest_report.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::node {
namespace {

Blame blame_jest(const Invocation& invocation) {
  static const Pattern trouble(R"((?m)^Jest: .*(?:threshold|[Cc]overage|Got error))");
  const formats::Node report = formats::read_json(invocation.report, "Jest's report");
  Blame blame = read_file_results(report);
  blame.others_passed =
      blame.others_passed && invocation.exit_code == 1 && !report["wasInterrupted"].is_true() &&
      report["runExecError"].is_null() && report["numRuntimeErrorTestSuites"].text() == "0" &&
      report["numTotalTestSuites"].text() == std::to_string(blame.ran_files->size()) &&
      !trouble.found_in(plain_tail(invocation.log));
  return blame;
}

}  // namespace

Runner jest_runner() {
  return {.name = "jest",
          .blame = blame_jest,
          .cases = jest_cases,
          .ask_for_report =
              [](const std::string& file) {
                return Strings{"--json", "--outputFile=" + file};
              },
          .redirects_report = kRedirectsJsonReport,
          .may_ask = [](const CallSite&, const Command&,
                        const std::string& words) { return starts_without_report("jest", words); },
          .ask_for_list = [](const std::string&) { return Strings{"--listTests"}; }};
}

}  // namespace testwake::tools::node
