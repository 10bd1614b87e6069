#include <map>
#include "../common/runners/failure_text.hpp"
#include "../common/runners/runner.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::go {
namespace {

// Without -v, Go names only the tests that fail, so a package that passes is one case.
class GoLog {
 public:
  explicit GoLog(std::vector<FoundCase>& found) : found_(found) {}

  void read(std::string_view line) {
    static const Pattern turn(R"(^=== (?:RUN|CONT|NAME) +(\S+)$)");
    static const Pattern ending(R"(^ *--- (PASS|FAIL|SKIP): (\S+) \(([\d.]+)s\)$)");
    static const Pattern package(R"(^(ok  |FAIL)\t(\S+)(?:\t([\d.]+)s|\t\(cached\)| \[))");
    const bool is_marked = line.starts_with("=== ") || text::trim(line).starts_with("--- ");
    if (const auto started = is_marked ? turn.first(line) : std::nullopt) {
      current_ = (*started)[1];
    } else if (const auto ended = is_marked ? ending.first(line) : std::nullopt) {
      current_ = (*ended)[2];
      const TestCase::Verdict verdict = (*ended)[1] == "PASS"   ? TestCase::Verdict::Passed
                                        : (*ended)[1] == "FAIL" ? TestCase::Verdict::Failed
                                                                : TestCase::Verdict::Skipped;
      if (verdict != TestCase::Verdict::Failed) output_.erase(current_);
      if (tests_.size() < kMostCases) {
        tests_.push_back({"", current_, verdict, seconds_printed((*ended)[3])});
      }
    } else if (line.starts_with("ok  \t") || line.starts_with("FAIL\t")) {
      if (const auto match = package.first(line)) end_package(*match);
    } else if (!current_.empty() && line != "FAIL") {
      add_failure_lines(output_[current_], text::trim(line));
    }
  }

 private:
  void end_package(const Pattern::Match& line) {
    const bool failed = line[1] == "FAIL";
    const bool is_explained = std::any_of(tests_.begin(), tests_.end(), [](const TestCase& test) {
      return test.verdict == TestCase::Verdict::Failed;
    });
    if (failed ? !is_explained : tests_.empty()) {
      tests_.push_back({"", "(the package)",
                        failed ? TestCase::Verdict::Failed : TestCase::Verdict::Passed,
                        seconds_printed(line[3])});
    }
    for (auto& test : std::exchange(tests_, {})) {
      test.group = line[2];
      if (test.verdict == TestCase::Verdict::Failed) test.failure = output_[test.name];
      found_.push_back({std::move(test)});
    }
    output_.clear();
    current_.clear();
  }

  std::vector<FoundCase>& found_;
  std::vector<TestCase> tests_;
  std::map<std::string, std::string> output_;
  std::string current_;
};

// `go test -json` mixes the lines of packages that run at once.
class GoEvents {
 public:
  explicit GoEvents(std::vector<FoundCase>& found) : found_(found) {}

  void read(std::string_view line) {
    try {
      const formats::Node event = formats::read_json(line, "an event of `go test -json`");
      GoLog& package = packages_.try_emplace(event["Package"].text(), found_).first->second;
      for (const auto each : text::split(event["Output"].text(), '\n')) package.read(each);
    } catch (const Error& error) {
      log::debug(error.what());
    }
  }

 private:
  std::vector<FoundCase>& found_;
  std::map<std::string, GoLog> packages_;
};

}  // namespace

LogReader log_reader(std::vector<FoundCase>& found) {
  return [plain = GoLog(found), events = GoEvents(found)](std::string_view line) mutable {
    if (line.starts_with(R"({"Time":)")) return events.read(line);
    plain.read(line);
  };
}

}  // namespace testwake::tools::go
