#include "cfg.hpp"

#include "testwake/base/text.hpp"

namespace testwake::tools::cargo {
namespace {

constexpr int kDeepestNesting = 32;

#ifdef __APPLE__
constexpr std::string_view kSystem = "macos";
#else
constexpr std::string_view kSystem = "linux";
#endif

#ifdef __aarch64__
constexpr std::string_view kArchitecture = "aarch64";
#else
constexpr std::string_view kArchitecture = "x86_64";
#endif

std::string_view take_until(std::string_view& source, size_t end) {
  const auto taken = source.substr(0, end);
  source.remove_prefix(taken.size());
  return taken;
}

void skip_blanks(std::string_view& source) {
  take_until(source, source.find_first_not_of(" \t\r\n"));
  while (source.starts_with("//")) {
    take_until(source, source.find('\n'));
    take_until(source, source.find_first_not_of(" \t\r\n"));
  }
}

bool take(std::string_view& source, char letter) {
  skip_blanks(source);
  if (!source.starts_with(letter)) return false;
  source.remove_prefix(1);
  return true;
}

Cfg parse_nested(std::string_view& source, int depth) {
  skip_blanks(source);
  Cfg cfg{std::string(take_until(source, source.find_first_of(" \t\r\n=(),]")))};
  if (take(source, '=') && take(source, '"')) {
    cfg.value = take_until(source, source.find('"'));
    take(source, '"');
  } else if (depth < kDeepestNesting && take(source, '(')) {
    while (!take(source, ')')) {
      cfg.operands.push_back(parse_nested(source, depth + 1));
      if (take(source, ',')) continue;
      take(source, ')');
      break;
    }
  }
  return cfg;
}

// Any other name needs a `--cfg` flag, or another target.
bool is_set(std::string_view name, std::string_view value) {
  if (name == "target_os") return value == kSystem;
  if (name == "target_arch") return value == kArchitecture;
  if (name == "target_family") return value == "unix";
  if (name == "target_pointer_width") return value == "64";
  if (name == "target_endian") return value == "little";
  if (name == "target_env") return value == "gnu";
  if (name == "panic") return value == "unwind";
  return text::is_one_of(name, {"test", "unix", "debug_assertions", "target_has_atomic"});
}

}  // namespace

Cfg Cfg::parse(std::string_view& source) { return parse_nested(source, 0); }

bool Cfg::holds(const Features& features) const {
  const auto operand_holds = [&](const Cfg& operand) { return operand.holds(features); };
  if (name == "all") return std::all_of(operands.begin(), operands.end(), operand_holds);
  if (name == "any") return std::any_of(operands.begin(), operands.end(), operand_holds);
  if (name == "not") return std::none_of(operands.begin(), operands.end(), operand_holds);
  return name == "feature" ? features.contains(value) : is_set(name, value);
}

size_t Cfg::size() const {
  size_t parts = 1;
  for (const auto& operand : operands) parts += operand.size();
  return parts;
}

Features Cfg::features() const {
  Features named;
  if (name == "feature" && operands.empty()) named.insert(value);
  for (const auto& operand : operands) named.merge(operand.features());
  return named;
}

}  // namespace testwake::tools::cargo
