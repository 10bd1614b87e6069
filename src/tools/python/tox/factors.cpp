#include "factors.hpp"

#include "testwake/base/pattern.hpp"

namespace testwake::tools::python::tox {
namespace {

constexpr size_t kMostNames = 4096;
// Where an open range such as `3{10-}` ends. Only the number of interpreters depends on these.
constexpr int kOldestMinor = 10;
constexpr int kNewestMinor = 15;
#ifdef __APPLE__
constexpr std::string_view kPlatform = "darwin";
#else
constexpr std::string_view kPlatform = "linux";
#endif

Strings choices_in(std::string_view group) {
  static const Pattern range(R"(^(\d{0,3}) *- *(\d{0,3})$)");
  Strings choices;
  for (size_t start = 0; start <= group.size() && choices.size() <= kMostNames;) {
    const size_t end = std::min(group.find(',', start), group.size());
    const auto choice = text::trim(group.substr(start, end - start));
    start = end + 1;
    const auto bounds = range.first(choice);
    if (!bounds || choice == "-") {
      choices.emplace_back(choice);
      continue;
    }
    const int major = std::max((*bounds)[1].size(), (*bounds)[2].size()) == 3 ? 300 : 0;
    const auto number = [&](std::string_view digits, int usual) {
      return digits.empty() ? major + usual : std::stoi(std::string(digits));
    };
    const int first = number((*bounds)[1], kOldestMinor);
    const int last = number((*bounds)[2], kNewestMinor);
    for (int at = std::min(first, last); at <= std::max(first, last); ++at)
      choices.push_back(std::to_string(at));
  }
  return choices;
}

bool holds(std::string_view condition, const std::vector<std::string_view>& factors) {
  const auto wanted = text::split(condition, '-');
  return std::all_of(wanted.begin(), wanted.end(), [&](std::string_view factor) {
    const bool is_negated = factor.starts_with('!');
    return contains(factors, factor.substr(is_negated ? 1 : 0)) != is_negated;
  });
}

// The alternatives before a line's colon. Nothing if that is no condition.
std::optional<Strings> conditions_in(std::string_view written) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || text::has("_.!-", {&letter, 1});
  };
  if (std::all_of(written.begin(), written.end(), is_plain)) return Strings{std::string(written)};
  static const Pattern list(R"(^[\w.!{}-]+(?: *, *[\w.!{}-]*)*$)");
  return list.found_in(written) ? expand_names(written) : std::nullopt;
}

}  // namespace

std::optional<Strings> expand_names(std::string_view list) {
  static const Pattern item(R"((?:[^\s,{}]|\{[^{}]*\})+)");
  static const Pattern substitution(R"(\{[^{}]*[:\[?{])");
  constexpr size_t kLongestList = 1U << 16U;
  if (list.size() > kLongestList || substitution.found_in(list)) return std::nullopt;
  Strings names;
  for (const auto& match : item.all(list)) {
    Strings pending{std::string(match[0])};
    while (!pending.empty()) {
      if (names.size() + pending.size() > kMostNames) return std::nullopt;
      const std::string name = std::move(pending.back());
      pending.pop_back();
      const size_t open = name.find('{');
      if (open == std::string::npos) {
        names.push_back(name);
        continue;
      }
      const size_t length = name.find('}', open) - open + 1;
      const Strings choices = choices_in(std::string_view(name).substr(open + 1, length - 2));
      for (auto choice = choices.rbegin(); choice != choices.rend(); ++choice)
        pending.push_back(std::string(name).replace(open, length, *choice));
    }
  }
  std::erase(names, "");
  return names;
}

std::string lines_for(std::string_view environment, std::string_view value) {
  auto factors = text::split(environment, '-');
  factors.push_back(kPlatform);
  Strings kept;
  // The line before was for others, and goes on in this one.
  bool is_dropping = false;
  for (auto line : text::split(value, '\n')) {
    const size_t colon =
        line.ends_with(':') ? std::min(line.find(": "), line.size() - 1) : line.find(": ");
    const auto conditions = colon == std::string_view::npos
                                ? std::nullopt
                                : conditions_in(text::trim(line.substr(0, colon)));
    bool applies = !is_dropping;
    if (conditions) {
      line = text::trim(line.substr(colon + 1));
      applies = std::any_of(conditions->begin(), conditions->end(),
                            [&](const std::string& each) { return holds(each, factors); });
    }
    const bool is_continued = !kept.empty() && kept.back().ends_with('\\');
    is_dropping = !applies && !is_continued && line.ends_with('\\');
    if (applies && !line.empty()) kept.emplace_back(line);
  }
  if (!kept.empty() && kept.back().ends_with('\\')) kept.back().pop_back();
  return text::join(kept, "\n");
}

bool is_other_platform(std::string_view pattern) {
  static const Pattern plain_names(R"(^[\w|]+$)");
  return plain_names.found_in(pattern) && !text::has(pattern, kPlatform);
}

std::string_view interpreter_of(std::string_view environment) {
  static const Pattern interpreter(
      R"((?:^|-)((?:py|pypy|cpython|jython|graalpy|rustpython|ironpython)(?:\d[\d.]*t?d?)?)"
      R"(|[23]\.\d+t?d?)(?:-|$))");
  const auto match = interpreter.first(environment);
  return match ? (*match)[1] : std::string_view();
}

std::string with_interpreter(std::string_view environment, std::string_view interpreter) {
  const auto own = interpreter_of(environment);
  if (own.empty()) return std::string(environment);
  const auto start = static_cast<size_t>(own.data() - environment.data());
  return std::string(environment).replace(start, own.size(), interpreter);
}

}  // namespace testwake::tools::python::tox
