#include "testwake/model/units.hpp"

#include <fmt/format.h>

#include <array>

#include "testwake/base/text.hpp"

namespace testwake {
namespace {

constexpr std::array<std::string_view, 7> kVerdictNames{
    "run", "passed", "skipped", "failed", "cancelled", "other-shard", "unaffected"};

}  // namespace

std::string_view name_of(UnitResult::Verdict verdict) {
  return kVerdictNames.at(static_cast<size_t>(verdict));
}

std::optional<UnitResult::Verdict> unit_verdict_named(std::string_view name) {
  for (size_t at = 0; at < kVerdictNames.size(); ++at) {
    if (kVerdictNames.at(at) == name) return static_cast<UnitResult::Verdict>(at);
  }
  return std::nullopt;
}

std::string tally_of(const std::vector<UnitResult>& units) {
  size_t run = 0;
  size_t reused = 0;
  size_t elsewhere = 0;
  for (const auto& unit : units) {
    if (unit.reusing == Reusing::Reused) {
      ++reused;
    } else if (unit.verdict == UnitResult::Verdict::OtherShard) {
      ++elsewhere;
    } else if (unit.passed() || unit.verdict == UnitResult::Verdict::Failed) {
      ++run;
    }
  }
  std::string words = fmt::format("{} of {} run", run, text::count(units.size(), "unit"));
  if (reused > 0) words += fmt::format(", {} reused", reused);
  if (elsewhere > 0) words += fmt::format(", {} in other shards", elsewhere);
  return words;
}

}  // namespace testwake
