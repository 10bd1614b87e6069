#include "testwake/report/junit.hpp"

#include <fmt/format.h>

#include "testwake/formats/documents.hpp"
#include "testwake/report/plan_text.hpp"

namespace testwake::report {
namespace {

using formats::XmlElement;

constexpr size_t kLongestLogEnd = 64 * 1024;
constexpr size_t kLongestMessage = 200;
// GitLab refuses a file of 30 MB, and escaping can make a text five times as long.
constexpr size_t kFailureBudget = 4U << 20U;

// By whole lines, since half a secret would not be masked.
std::string end_of(const Log& log) {
  if (!log.content) return "";
  std::string end;
  size_t size = 0;
  log.content([&](std::string_view chunk) {
    end += chunk;
    size += chunk.size();
    if (end.size() > 2 * kLongestLogEnd) end.erase(0, end.size() - kLongestLogEnd);
  });
  if (size <= kLongestLogEnd) return end;
  const size_t line_end = end.find('\n', end.size() - kLongestLogEnd);
  return "[earlier output left out]" + end.substr(std::min(line_end, end.size()));
}

std::string verdict_of(const Result& result) {
  std::string words(name_of(result.status));
  if (result.status == Status::Failed) words += fmt::format(" with exit code {}", result.exit_code);
  return result.note.empty() ? words : words + ": " + result.note;
}

void set_attribute(XmlElement& element, const char* name, std::string_view value) {
  element.attributes.set(name, formats::Node::string(value));
}

void set_time(XmlElement& element, double seconds) {
  set_attribute(element, "time", fmt::format("{:.3f}", seconds));
}

class JUnitWriter {
 public:
  explicit JUnitWriter(const Masker& mask) : mask_(mask) {}

  std::string write(const Summary& summary) && {
    for (const auto& row : summary.builds) {
      if (is_failure(row.result.status)) add_project(title_of(row), row);
    }
    for (const auto& row : summary.projects) {
      if (row.selected && row.result.status != Status::OtherShard) add_project(row.name, row);
    }
    // Jenkins takes a report with no case for an error.
    if (!summary.problems.empty() || root_.children.empty()) add_run(summary);
    for (auto& suite : root_.children) add_counts(suite);
    set_attribute(root_, "name", "testwake");
    set_attribute(root_, "tests", std::to_string(tests_));
    set_attribute(root_, "failures", std::to_string(failures_));
    set_attribute(root_, "errors", std::to_string(errors_));
    set_time(root_, summary.seconds);
    return formats::write_xml(root_);
  }

 private:
  void start_suite(const std::string& name, double seconds) {
    suite_name_ = name;
    names_.clear();
    XmlElement& suite = root_.children.emplace_back(XmlElement{"testsuite"});
    set_attribute(suite, "name", mask_(name));
    set_time(suite, seconds);
  }

  XmlElement& add_case(const std::string& group, const std::string& name, double seconds) {
    XmlElement& test = root_.children.back().children.emplace_back(XmlElement{"testcase"});
    const std::string owner = mask_(group.empty() ? suite_name_ : suite_name_ + '.' + group);
    const std::string title = mask_(name);
    // GitLab drops a case whose names it has seen.
    const size_t repeats = ++names_[{owner, title}];
    set_attribute(test, "classname", owner);
    set_attribute(test, "name", repeats == 1 ? title : fmt::format("{} #{}", title, repeats));
    set_time(test, seconds);
    return test;
  }

  // GitLab shows the text, and Jenkins the message too.
  void add_mark(XmlElement& test, const char* kind, const std::string& message,
                std::string detail) {
    if (detail.size() > budget_) detail.clear();
    budget_ -= detail.size();
    XmlElement& mark = test.children.emplace_back(XmlElement{kind});
    set_attribute(mark, "message", mask_(message));
    mark.text = mask_(detail.empty() ? message : detail);
  }

  // Readers of the report fail a job on any `failure`, and have no mark for one in quarantine.
  void add_failure(XmlElement& test, const Result& result, const std::string& message,
                   std::string detail) {
    if (!failed_in_quarantine(result)) return add_mark(test, "failure", message, std::move(detail));
    add_mark(test, "skipped", "failed in quarantine: " + message, std::move(detail));
  }

  void add_project(const std::string& name, const SummaryRow& row) {
    const Result& result = row.result;
    start_suite(name, result.seconds);
    add_properties(row);
    const std::string log_end = end_of(result.log);
    bool is_explained = false;
    for (const TestCase& each : result.cases) {
      XmlElement& test = add_case(each.group, each.name, each.seconds);
      if (each.verdict == TestCase::Verdict::Skipped) test.children.push_back({"skipped"});
      if (each.verdict != TestCase::Verdict::Failed) continue;
      const size_t line_end = each.failure.find('\n');
      const bool has_title = line_end > 0 && line_end <= kLongestMessage;
      add_failure(test, result, has_title ? each.failure.substr(0, line_end) : "failed",
                  each.failure.empty() ? log_end : each.failure);
      is_explained = true;
    }
    const size_t unit_cases = add_units(result, log_end, is_explained);
    const bool has_cases = !result.cases.empty() || unit_cases > 0;
    // The project's own case stands for whatever the runner's cases do not show.
    const bool passed = result.status == Status::Passed || result.status == Status::Flaky;
    if (passed ? has_cases : is_explained && result.status == Status::Failed) return;
    XmlElement& own = add_case("", name, has_cases ? 0 : result.seconds);
    if (passed) return;
    const bool ran_badly = result.status == Status::Failed || result.status == Status::Timeout;
    if (ran_badly) return add_failure(own, result, verdict_of(result), log_end);
    add_mark(own, result.status == Status::NoTests ? "skipped" : "error", verdict_of(result),
             log_end);
  }

  // A unit that ran shows as its runner's cases, where there are any.
  size_t add_units(const Result& result, const std::string& log_end, bool& is_explained) {
    using Verdict = UnitResult::Verdict;
    size_t added = 0;
    for (const auto& unit : result.units) {
      const bool is_reused = unit.reusing == Reusing::Reused;
      if (unit.is_left_to_others() || (!is_reused && !result.cases.empty())) continue;
      ++added;
      XmlElement& test = add_case(unit.file, unit.name, unit.seconds);
      if (is_reused)
        add_property(test.children.emplace_back(XmlElement{"properties"}), "reused", "true");
      if (unit.verdict == Verdict::Failed && is_failure(result.status)) {
        add_failure(test, result, "failed", log_end);
        is_explained = true;
      } else if (unit.verdict != Verdict::Passed) {
        test.children.push_back({"skipped"});
      }
    }
    return added;
  }

  void add_property(XmlElement& list, const char* name, std::string_view value) const {
    XmlElement& property = list.children.emplace_back(XmlElement{"property"});
    set_attribute(property, "name", name);
    set_attribute(property, "value", mask_(std::string(value)));
  }

  void add_properties(const SummaryRow& row) {
    XmlElement& list = root_.children.back().children.emplace_back(XmlElement{"properties"});
    add_property(list, "path", row.path);
    add_property(list, "status", name_of(row.result.status));
    add_property(list, "cached", row.result.cached ? "true" : "false");
    add_property(list, "reason", row.reason);
    if (row.result.quarantined) add_property(list, "quarantined", "true");
  }

  void add_run(const Summary& summary) {
    start_suite("testwake", 0);
    XmlElement& test = add_case("", "the run", 0);
    if (summary.problems.empty()) return add_mark(test, "skipped", "nothing had to be tested", "");
    add_mark(test, "error", summary.problems.front(), text::join(summary.problems, "\n"));
  }

  void add_counts(XmlElement& suite) {
    const auto count = [&](const char* name, auto&& is_one) {
      const auto number = std::count_if(suite.children.begin(), suite.children.end(), is_one);
      set_attribute(suite, name, std::to_string(number));
      return number;
    };
    const auto marked = [](const char* kind) {
      return [kind](const XmlElement& test) { return !test[kind].name.empty(); };
    };
    tests_ += count("tests", [](const XmlElement& each) { return each.name == "testcase"; });
    failures_ += count("failures", marked("failure"));
    errors_ += count("errors", marked("error"));
    count("skipped", marked("skipped"));
  }

  const Masker& mask_;
  XmlElement root_{"testsuites"};
  std::string suite_name_;
  std::map<std::pair<std::string, std::string>, size_t> names_;
  size_t budget_ = kFailureBudget;
  std::ptrdiff_t tests_ = 0;
  std::ptrdiff_t failures_ = 0;
  std::ptrdiff_t errors_ = 0;
};

}  // namespace

std::string junit_xml(const Summary& summary, const Masker& mask) {
  return JUnitWriter(mask).write(summary);
}

}  // namespace testwake::report
