#include "conditions.hpp"

#include "testwake/base/pattern.hpp"
#include "testwake/base/text.hpp"

namespace testwake::tools::cargo {
namespace {

// Between a condition and its item. Without a bound, a line of attributes is read once for each.
constexpr size_t kLongestGap = 2048;

bool turns_on_unstable_rust(const Cfg& attribute) {
  return attribute.name == "feature" && !attribute.operands.empty();
}

}  // namespace

void Conditions::scan(std::string_view source) {
  static const Pattern start(R"((?m)^[ \t]*//|(#!)?\[\s*(cfg(?:_attr)?)\s*\(|(cfg!)\s*\()");
  // The brace is that of `cfg_if!`.
  static const Pattern failure(
      R"(^\]\s*(?:\{\s*)?(?://[^\n]*\s*|#\[[^\n]*\]\s*){0,8}(?:\w*::)*compile_error!)");
  static const Pattern unstable(R"((?m)^\s*#!\[feature\()");
  if (!text::has(source, "feature")) return;
  const bool is_unstable = unstable.found_in(source);
  std::string_view rest = source;
  while (const auto match = start.first(rest)) {
    const auto name = (*match)[(*match)[2].empty() ? 3 : 2];
    if (name.empty()) {
      rest.remove_prefix(match->front().data() - rest.data());
      rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
      continue;
    }
    rest.remove_prefix(name.data() - rest.data());
    const Cfg attribute = Cfg::parse(rest);
    if (attribute.operands.empty()) continue;
    const Cfg& condition = attribute.operands.front();
    if (std::any_of(attribute.operands.begin() + 1, attribute.operands.end(),
                    turns_on_unstable_rust)) {
      nightly.push_back(condition);
    } else if (failure.found_in(rest.substr(0, kLongestGap)) ||
               attribute.operands.back().name == "no_std") {
      // Tests are written for the standard library.
      failures.push_back(condition);
    } else {
      if (is_unstable && name == "cfg" && !(*match)[1].empty()) nightly.push_back(condition);
      gates.merge(condition.features());
    }
  }
}

}  // namespace testwake::tools::cargo
