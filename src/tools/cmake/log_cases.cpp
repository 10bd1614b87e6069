#include "../common/runners/failure_text.hpp"
#include "../common/runners/runner.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::cmake {
namespace {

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
    TestCase test{"", std::string((*match)[1]), TestCase::Verdict::Passed,
                  seconds_printed((*match)[3])};
    const std::string_view word = (*match)[2];
    failing_.reset();
    if (word == "Skipped" || word == "Not Run (Disabled)") {
      test.verdict = TestCase::Verdict::Skipped;
    } else if (word != "Passed") {
      test.verdict = TestCase::Verdict::Failed;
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

LogReader log_reader(std::vector<FoundCase>& found) {
  return [log = CTestLog(found)](std::string_view line) mutable { log.read(line); };
}

}  // namespace testwake::tools::cmake
