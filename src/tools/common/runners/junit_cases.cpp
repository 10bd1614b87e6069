// Cases from JUnit XML.
#include "failure_text.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/tools/cases.hpp"

namespace testwake::tools {
namespace {

// Surefire writes thousands with commas.
double seconds_written(const formats::Node& node) {
  return units::parse_seconds(text::replace_all(node.text(), ",", "")).value_or(0);
}

void add_junit_cases(const formats::XmlElement& element, std::vector<TestCase>& cases) {
  if (element.name != "testcase") {
    for (const auto& child : element.children) add_junit_cases(child, cases);
    return;
  }
  TestCase test{element.attributes["classname"].text(), element.attributes["name"].text()};
  test.seconds = seconds_written(element.attributes["time"]);
  if (!element["skipped"].name.empty()) test.verdict = TestCase::Verdict::Skipped;
  for (const auto& child : element.children) {
    if (!text::is_one_of(child.name, {"failure", "error"})) continue;
    test.verdict = TestCase::Verdict::Failed;
    const std::string& message = child.attributes["message"].text();
    if (!child.text.starts_with(message)) add_failure_lines(test.failure, message);
    add_failure_lines(test.failure, child.text);
  }
  cases.push_back(std::move(test));
}

}  // namespace

std::vector<TestCase> cases_in_junit(std::string_view xml) {
  std::vector<TestCase> cases;
  try {
    add_junit_cases(formats::read_xml(xml, "the runner's report"), cases);
  } catch (const Error& error) {
    log::debug(error.what());
  }
  return cases;
}

}  // namespace testwake::tools
