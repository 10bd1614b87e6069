#include "libtest.hpp"

#include "testwake/base/pattern.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::cargo {

LibtestCall::LibtestCall(const Strings& command) : program_(command.front()) {
  for (size_t at = 1; at < command.size(); ++at) {
    const std::string& word = command[at];
    const std::string option = word.substr(0, word.find('='));
    if (!word.starts_with('-') || text::is_one_of(word, {"--exact", "--exclude-should-panic"})) {
      filters_.push_back(word);
    } else if (text::is_one_of(word, {"--ignored", "--include-ignored"})) {
      for_ignored_.push_back(word);
    } else if (text::is_one_of(word, {"--nocapture", "--no-capture", "--show-output", "-q",
                                      "--quiet", "--test"})) {
      options_.push_back(word);
    } else if (text::is_one_of(option, {"--skip", "--test-threads", "--color", "--format"}) &&
               (option != word || at + 1 < command.size())) {
      Strings& kind = option == "--skip" ? filters_ : options_;
      kind.push_back(word);
      if (option == word) kind.push_back(command[++at]);
    } else if (unknown_option_.empty()) {
      unknown_option_ = option;
    }
  }
}

std::string LibtestCall::unsupported_reason(const Environment& environment) const {
  if (!unknown_option_.empty()) return unknown_option_ + " is on";
  for (const auto& [name, value] : environment.all()) {
    if (name.starts_with("RUST_TEST_SHUFFLE")) return name + " is set";
  }
  return "";
}

std::optional<Strings> LibtestCall::list_with(const Strings& options,
                                              const Environment& environment) const {
  // Two contexts with such a name still fit in one mark.
  constexpr size_t kLongestName = 1000;
  constexpr std::string_view kEnding = ": test";
  Strings command{program_, "--list", "--format=terse"};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(), filters_.begin(), filters_.end());
  const auto answer = process::capture(command, ".", environment);
  if (answer.code != 0) return std::nullopt;
  Strings tests;
  for (const auto line : text::split(answer.out, '\n')) {
    if (!line.ends_with(kEnding) || line.size() > kLongestName) return std::nullopt;
    tests.emplace_back(line.substr(0, line.size() - kEnding.size()));
  }
  return tests;
}

std::optional<Strings> LibtestCall::list(const Environment& environment) const {
  auto tests = list_with(for_ignored_, environment);
  if (!tests || !for_ignored_.empty()) return tests;
  auto ignored = list_with({"--ignored"}, environment);
  if (!ignored) return std::nullopt;
  sort_unique(*ignored);
  std::erase_if(
      *tests, [&](const std::string& test) { return std::ranges::binary_search(*ignored, test); });
  return tests;
}

Strings LibtestCall::only(const Strings& tests) const {
  Strings command{program_, "--exact"};
  for (const Strings* words : {&for_ignored_, &options_, &tests})
    command.insert(command.end(), words->begin(), words->end());
  return command;
}

std::optional<std::set<std::string>> failed_tests_in(std::string output, const Strings& tests,
                                                     int code) {
  static const Pattern summary(R"(^test result: .*\. (\d+) passed; (\d+) failed; )");
  output = text::without_colours(std::move(output));
  const size_t start = output.rfind("\ntest result: ");
  if (start == std::string::npos) return std::nullopt;
  const auto counts = summary.first(std::string_view(output).substr(start + 1));
  if (!counts) return std::nullopt;
  std::set<std::string> failed;
  if (const size_t list = output.rfind("\nfailures:\n", start);
      code != 0 && list != std::string::npos) {
    const std::set<std::string_view> known(tests.begin(), tests.end());
    for (const auto line : text::lines(std::string_view(output).substr(list, start - list))) {
      if (known.contains(text::trim(line))) failed.emplace(text::trim(line));
    }
  }
  const bool adds_up = (*counts)[1] == std::to_string(tests.size() - failed.size()) &&
                       (*counts)[2] == std::to_string(failed.size());
  if (!adds_up || failed.empty() != (code == 0)) return std::nullopt;
  return failed;
}

}  // namespace testwake::tools::cargo
