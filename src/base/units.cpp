#include "testwake/base/units.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <span>

#include "testwake/base/text.hpp"

namespace testwake::units {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr double kKibi = 1024;
constexpr Unit kTimeUnits[] = {{"", 1},     {"ms", 0.001}, {"s", 1},    {"m", 60},
                               {"min", 60}, {"h", 3600},   {"d", 86400}};
constexpr Unit kSizeUnits[] = {{"", 1},      {"b", 1},
                               {"kb", 1e3},  {"kib", kKibi},
                               {"mb", 1e6},  {"mib", kKibi* kKibi},
                               {"gb", 1e9},  {"gib", kKibi* kKibi* kKibi},
                               {"tb", 1e12}, {"tib", kKibi* kKibi* kKibi* kKibi}};

std::optional<double> parse_sum(std::string_view written, std::span<const Unit> known) {
  constexpr double kLargest = 1e18;
  const std::string lowered = text::lower(text::replace_all(written, " ", ""));
  std::string_view rest = lowered;
  double sum = 0;
  do {
    const std::string digits(rest.substr(0, rest.find_first_not_of("0123456789.")));
    char* end = nullptr;
    const double amount = std::strtod(digits.c_str(), &end);
    if (end == digits.c_str()) return std::nullopt;
    rest.remove_prefix(end - digits.c_str());
    const auto name = rest.substr(0, rest.find_first_of("0123456789"));
    const auto unit = std::find_if(known.begin(), known.end(),
                                   [&](const Unit& each) { return each.name == name; });
    if (unit == known.end()) return std::nullopt;
    sum += amount * unit->factor;
    rest.remove_prefix(name.size());
  } while (!rest.empty());
  return sum < kLargest ? std::optional(sum) : std::nullopt;
}

}  // namespace

std::optional<double> parse_seconds(std::string_view text) { return parse_sum(text, kTimeUnits); }

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const auto bytes = parse_sum(text, kSizeUnits);
  if (!bytes) return std::nullopt;
  return static_cast<std::uint64_t>(*bytes);
}

std::string format_seconds(double seconds) {
  // Each limit is where rounding reaches the next unit.
  if (seconds < 0.9995) return fmt::format("{:.0f}ms", seconds * 1000);
  if (seconds < 59.95) return fmt::format("{:.1f}s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole % 3600 / 60);
}

std::string format_size(std::uint64_t bytes) {
  auto amount = static_cast<double>(bytes);
  if (amount < kKibi) return fmt::format("{} B", bytes);
  for (const char* unit : {"KiB", "MiB"}) {
    amount /= kKibi;
    if (amount < kKibi) return fmt::format("{:.1f} {}", amount, unit);
  }
  return fmt::format("{:.1f} GiB", amount / kKibi);
}

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace testwake::units
