#include <map>
#include "../common/runners/failure_text.hpp"
#include "../common/runners/runner.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::cargo {
namespace {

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
      each.test.verdict = (*ended)[2] == "ok"       ? TestCase::Verdict::Passed
                          : (*ended)[2] == "FAILED" ? TestCase::Verdict::Failed
                                                    : TestCase::Verdict::Skipped;
      if (each.test.verdict == TestCase::Verdict::Failed) failed_[each.test.name] = found_.size();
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

}  // namespace

LogReader log_reader(std::vector<FoundCase>& found) {
  return [log = CargoLog(found)](std::string_view line) mutable { log.read(line); };
}

}  // namespace testwake::tools::cargo
