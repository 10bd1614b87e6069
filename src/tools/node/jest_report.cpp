#include "jest_report.hpp"

#include "../common/runners/failure_text.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::node {
namespace {

bool has_failed_test(const formats::Node& file) {
  const auto& tests = file["assertionResults"].items();
  return std::any_of(tests.begin(), tests.end(),
                     [](const formats::Node& test) { return test["status"].text() == "failed"; });
}

TestCase jest_case(const formats::Node& node, const std::string& group) {
  Strings titles = node["ancestorTitles"].strings();
  std::erase(titles, "");
  titles.push_back(node["title"].text());
  TestCase test{group, text::join(titles, " > "), TestCase::Verdict::Skipped,
                units::parse_seconds(node["duration"].text()).value_or(0) / 1000};
  if (node["status"].text() == "passed") test.verdict = TestCase::Verdict::Passed;
  if (node["status"].text() != "failed") return test;
  test.verdict = TestCase::Verdict::Failed;
  for (const auto& message : node["failureMessages"].strings()) {
    add_failure_lines(test.failure, message);
  }
  return test;
}

}  // namespace

Blame read_file_results(const formats::Node& report) {
  if (!report["testResults"].is_list()) return {};
  Blame blame{.others_passed = true, .ran_files = Strings()};
  for (const auto& file : report["testResults"].items()) {
    blame.ran_files->push_back(file["name"].text());
    if (file["status"].text() != "failed") continue;
    blame.failed_files.push_back(file["name"].text());
    // It did not load, or its worker died.
    if (!has_failed_test(file)) blame.others_passed = false;
  }
  // An obsolete snapshot may fail a run without failing a file.
  for (const auto* count : {"unchecked", "filesRemoved"}) {
    if (!text::is_one_of(report["snapshot"][count].text(), {"", "0"})) blame.others_passed = false;
  }
  return blame;
}

std::vector<FoundCase> jest_cases(const std::string& report, const std::string& folder) {
  const formats::Node document = formats::read_json(report, "the runner's report");
  std::vector<FoundCase> found;
  for (const auto& result : document["testResults"].items()) {
    const std::string& file = result["name"].text();
    const std::string group = path::relative(file, folder);
    bool is_unexplained = result["status"].text() == "failed";
    for (const auto& node : result["assertionResults"].items()) {
      found.push_back({jest_case(node, group), file});
      if (found.back().test.verdict == TestCase::Verdict::Failed) is_unexplained = false;
    }
    if (!is_unexplained) continue;
    found.push_back({{group, "(the file)", TestCase::Verdict::Failed}, file});
    add_failure_lines(found.back().test.failure, result["message"].text());
  }
  return found;
}

bool starts_without_report(std::string_view runner, const std::string& words) {
  static const Pattern call(R"(^(?:npx |pnpm exec |yarn )?(?:\S*/)?(jest|vitest)(?: |$))");
  static const Pattern own_output(R"( --(?:json|outputFile| |$))");
  const auto found = call.first(words);
  return found && (*found)[1] == runner && !own_output.found_in(words);
}

}  // namespace testwake::tools::node
