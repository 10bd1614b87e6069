#include "pytest_call.hpp"

#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python {

std::optional<PytestCall> PytestCall::read(const Strings& words) {
  static const Pattern launcher(
      R"(^(?:(?:uv|poetry|pdm|pipenv|hatch) run (?:-\S+ (?:[^- ]\S* )?)*)?)"
      R"((?:\S*python[\d.]* (?:-\S+ (?:[^- ]\S* )?)*-m )?(?:coverage run (?:-\S+ (?:[^- ]\S* )?)*-m )?$)");
  static const Pattern takes_value(
      R"(^(?:-[ckmnoprW]|--(?:ignore|ignore-glob|deselect|import-mode|tb|durations|maxfail|dist)"
      R"(|cov|cov-report|cov-config|timeout|color|capture|numprocesses|asyncio-mode|rootdir)"
      R"(|basetemp|junit-?xml|override-ini|config-file|confcutdir|doctest-glob))$)");
  const auto is_pytest = [&](Strings::const_iterator word) {
    if (!text::is_one_of(path::name(*word), {"pytest", "py.test"})) return false;
    if (word != words.begin() && *(word - 1) == "--with") return false;
    const Strings before = shell::without_prefixes(Strings(words.begin(), word));
    return before.empty() || launcher.found_in(text::join(before, " ") + " ");
  };
  auto word = words.begin();
  while (word != words.end() && !is_pytest(word)) ++word;
  if (word == words.end()) return std::nullopt;
  PytestCall call{Strings(words.begin(), word + 1)};
  for (++word; word != words.end(); ++word) {
    const bool is_value = takes_value.found_in(*(word - 1));
    (is_value || word->starts_with('-') ? call.options : call.paths).push_back(*word);
  }
  return call;
}

bool collects_by_settings(const Strings& options) {
  static const Pattern other_settings(
      R"((?:^| )(?:-[co]|--(?:override-ini|config-file|rootdir|pyargs|noconftest|confcutdir)))");
  Strings words = options;
  words.insert(words.begin(), "pytest");
  return PytestCall::read(words)->paths.empty() &&
         !other_settings.found_in(text::join(options, " "));
}

std::string line_of(const Strings& words) {
  static const Pattern assignment(R"(^\w+=)");
  Strings quoted;
  quoted.reserve(words.size());
  bool is_leading = true;
  for (const auto& word : words) {
    is_leading = is_leading && assignment.found_in(word);
    const size_t start = is_leading ? word.find('=') + 1 : 0;
    quoted.push_back(word.substr(0, start) + shell::quote(word.substr(start)));
  }
  return text::join(quoted, " ");
}

}  // namespace testwake::tools::python
