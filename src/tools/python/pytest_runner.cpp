#include <map>

#include "../common/runners/lone_runner.hpp"
#include "../common/runners/runner.hpp"
#include "parts.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::python {
namespace {

constexpr int kNoTestsCollected = 5;

// The report names a file with dots for slashes, and its classes after it. Since names may hold
// dots too, only the disk can tell where to part them.
void find_python_files(const std::string& folder, std::string_view dotted, Strings& found) {
  for (size_t end = 1; end <= dotted.size(); ++end) {
    if (end < dotted.size() && dotted[end] != '.') continue;
    const std::string place = path::join(folder, dotted.substr(0, end));
    if (files::is_file(place + ".py")) found.push_back(place + ".py");
    if (end < dotted.size() && files::is_folder(place)) {
      find_python_files(place, dotted.substr(end + 1), found);
    }
  }
}

// Whether each dotted name that ran has a failure.
std::map<std::string, bool> failures_by_name(const formats::XmlElement& suite, bool& has_errors) {
  std::map<std::string, bool> failures;
  for (const auto& test : suite.children) {
    if (test.name != "testcase") continue;
    const bool is_error = !test["error"].name.empty();
    has_errors = has_errors || is_error;
    // A file that could not be collected has only a name.
    const std::string& owner = test.attributes["classname"].text();
    failures[owner.empty() ? test.attributes["name"].text() : owner] |=
        is_error || !test["failure"].name.empty();
  }
  return failures;
}

bool ran_to_the_end(const Invocation& invocation) {
  static const Pattern summary(R"((?:^|\n)(?:=+ )?\d+ failed[^\n]* in \d[^\n]*\s*$)");
  static const Pattern trouble(
      R"((?m)^!+ .* !+$|^INTERNALERROR|^FAIL Required test coverage|crashed while running)"
      R"(|\d+ snapshots? unused)");
  const std::string output = plain_tail(invocation.log);
  return invocation.exit_code == 1 && summary.found_in(output) && !trouble.found_in(output);
}

Blame blame_pytest(const Invocation& invocation) {
  const formats::XmlElement report = formats::read_xml(invocation.report, "pytest's report");
  if (report["testsuite"].name.empty()) return {};
  // A shared fixture's error is laid on whichever test came first or last.
  bool has_errors = false;
  Blame blame{.ran_files = Strings()};
  for (const auto& [dotted, failed] : failures_by_name(report["testsuite"], has_errors)) {
    Strings found;
    find_python_files(invocation.folder, dotted, found);
    if (found.size() != 1) {
      blame.ran_files.reset();
      continue;
    }
    if (blame.ran_files) blame.ran_files->push_back(found.front());
    if (failed) blame.failed_files.push_back(found.front());
  }
  blame.others_passed = blame.ran_files && !has_errors && ran_to_the_end(invocation);
  return blame;
}

std::vector<FoundCase> pytest_cases(const std::string& report, const std::string& folder) {
  std::vector<FoundCase> found;
  std::map<std::string, Strings> known;
  for (auto& test : cases_in_junit(report)) {
    // A file that could not be collected has only a name.
    const auto [files, is_new] = known.try_emplace(test.group.empty() ? test.name : test.group);
    if (is_new) find_python_files(folder, files->first, files->second);
    found.push_back({std::move(test), files->second.size() == 1 ? files->second.front() : ""});
  }
  return found;
}

bool may_ask_pytest(const CallSite& site, const Command& command, const std::string& words) {
  static const Pattern call(
      R"(^(?:(?:uv|poetry|pdm|pipenv) run (?:--\S+ (?:[^- ]\S* )?)*)?(?:\S*/)?(?:python[\d.]* -m )?pytest(?: |$))");
  static const Pattern own_report("(?i)junit");
  static const Pattern elsewhere(R"( (?:-c|--config-file[ =]|--(?: |$)))");
  const bool is_pytest =
      call.found_in(words) ||
      tox::passes_arguments_to_pytest(path::join(site.root, command.folder), command.line);
  return is_pytest && !elsewhere.found_in(words) &&
         !own_report.found_in(command.line + words + site.environment.get("PYTEST_ADDOPTS")) &&
         !settings_match(site, command.folder,
                         {"pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml",
                          ".pytest.toml", "setup.cfg", "tox.toml", "tox.ini", "conftest.py"},
                         own_report);
}

}  // namespace

Runner pytest_runner() {
  return {.name = "pytest",
          .blame = blame_pytest,
          .cases = pytest_cases,
          .ask_for_report = [](const std::string& file) { return Strings{"--junitxml=" + file}; },
          .redirects_report = "^--junit-?xml(?:=|$)",
          .may_ask = may_ask_pytest,
          .no_tests_code = kNoTestsCollected};
}

}  // namespace testwake::tools::python
