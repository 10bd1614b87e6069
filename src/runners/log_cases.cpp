#include <map>

#include "failure_text.hpp"
#include "line_sink.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/runners/cases.hpp"

namespace testwake::runners {
namespace {

using Verdict = TestCase::Verdict;

// Both keep a log of any size from filling the memory.
constexpr size_t kLongestReadLine = 16 * 1024;
constexpr size_t kMostCases = 200'000;

double seconds_printed(std::string_view number) { return units::parse_seconds(number).value_or(0); }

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
      const Verdict verdict = (*ended)[1] == "PASS"   ? Verdict::Passed
                              : (*ended)[1] == "FAIL" ? Verdict::Failed
                                                      : Verdict::Skipped;
      if (verdict != Verdict::Failed) output_.erase(current_);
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
      return test.verdict == Verdict::Failed;
    });
    if (failed ? !is_explained : tests_.empty()) {
      tests_.push_back({"", "(the package)", failed ? Verdict::Failed : Verdict::Passed,
                        seconds_printed(line[3])});
    }
    for (auto& test : std::exchange(tests_, {})) {
      test.group = line[2];
      if (test.verdict == Verdict::Failed) test.failure = output_[test.name];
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

class CargoLog {
 public:
  explicit CargoLog(std::vector<FoundCase>& found) : found_(found) {}

  void read(std::string_view line) {
    static const Pattern running(
        R"(^ +(?:Running (?:unittests )?(\S.*) \(.*/([^/]+)-[0-9a-f]+\)|Doc-tests (\S+))$)");
    static const Pattern ending(R"(^test (.+) \.\.\. (ok|FAILED|ignored)(?:,|$))");
    static const Pattern output(R"(^---- (.+) stdout ----$)");
    if (line.starts_with("     Running ") || line.starts_with("   Doc-tests ")) {
      const auto match = running.first(line);
      if (!match) return;
      const bool is_doc = (*match)[1].empty();
      program_ = {.test = {.group = std::string(is_doc ? "doc-tests" : (*match)[1])},
                  .file = std::string((*match)[1]),
                  .target = std::string((*match)[is_doc ? 3 : 2]),
                  .program = program_.program + 1};
      failed_.clear();
    } else if (program_.program == 0) {
      return;
    } else if (const auto ended = line.starts_with("test ") ? ending.first(line) : std::nullopt) {
      FoundCase each = program_;
      each.test.name = (*ended)[1];
      each.test.verdict = (*ended)[2] == "ok"       ? Verdict::Passed
                          : (*ended)[2] == "FAILED" ? Verdict::Failed
                                                    : Verdict::Skipped;
      if (each.test.verdict == Verdict::Failed) failed_[each.test.name] = found_.size();
      found_.push_back(std::move(each));
    } else if (const auto named = line.starts_with("---- ") ? output.first(line) : std::nullopt) {
      current_ = (*named)[1];
    } else if (line == "failures:") {
      current_.clear();
    } else if (const auto at = failed_.find(current_); at != failed_.end()) {
      add_failure_lines(found_[at->second].test.failure, line);
    }
  }

 private:
  std::vector<FoundCase>& found_;
  FoundCase program_;
  // By name: the place in found_.
  std::map<std::string, size_t> failed_;
  std::string current_;
};

class CTestLog {
 public:
  explicit CTestLog(std::vector<FoundCase>& found) : found_(found) {}

  void read(std::string_view line) {
    static const Pattern ending(
        R"(^ *\d+/\d+ Test +#\d+: (.+?) \.+(?: +|\*\*\*)(\w.*?) +([\d.]+) sec$)");
    static const Pattern next(R"(^ +Start +\d+: |^\d+% tests passed)");
    const auto match = line.ends_with(" sec") ? ending.first(line) : std::nullopt;
    if (!match) {
      if (failing_ && next.found_in(line)) failing_.reset();
      if (failing_) add_failure_lines(found_[*failing_].test.failure, line);
      return;
    }
    TestCase test{"", std::string((*match)[1]), Verdict::Passed, seconds_printed((*match)[3])};
    const std::string_view word = (*match)[2];
    failing_.reset();
    if (word == "Skipped" || word == "Not Run (Disabled)") {
      test.verdict = Verdict::Skipped;
    } else if (word != "Passed") {
      test.verdict = Verdict::Failed;
      add_failure_lines(test.failure, word);
      failing_ = found_.size();
    }
    found_.push_back({std::move(test)});
  }

 private:
  std::vector<FoundCase>& found_;
  std::optional<size_t> failing_;
};

}  // namespace

std::vector<FoundCase> cases_in_log(const ChunkSource& log) {
  std::vector<FoundCase> found;
  GoLog go(found);
  GoEvents go_events(found);
  CargoLog cargo(found);
  CTestLog ctest(found);
  const auto read = [&](std::string line) {
    if (line.size() > kLongestReadLine || found.size() >= kMostCases) return;
    if (line.ends_with('\r')) line.pop_back();
    line = text::without_colours(std::move(line));
    if (line.starts_with(R"({"Time":)")) return go_events.read(line);
    go.read(line);
    cargo.read(line);
    ctest.read(line);
  };
  log(by_lines(kLongestReadLine + 1, read));
  return found;
}

}  // namespace testwake::runners
