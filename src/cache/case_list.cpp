#include "case_list.hpp"

#include "durations.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/cache/packing.hpp"

namespace testwake::cache {
namespace {

constexpr std::string_view kCasesFormat = "testwake cases 1";
constexpr std::string_view kUnitsFormat = "testwake units 1";
// Room for some 200,000 cases. It also bounds what another machine's entry can unpack to.
constexpr size_t kLargestCaseList = 32U << 20U;
constexpr double kMicroseconds = 1e6;

std::string packed_list(Encoder out) {
  const std::string plain = std::move(out).seal();
  return plain.size() > kLargestCaseList ? "" : packed(plain);
}

}  // namespace

std::string pack_cases(const std::vector<TestCase>& cases) {
  if (cases.empty()) return "";
  Encoder out(kCasesFormat);
  for (const auto& each : cases) {
    out.text(each.group).text(each.name).number(static_cast<std::uint64_t>(each.verdict));
    out.number(to_ticks(each.seconds, kMicroseconds)).text(each.failure);
  }
  return packed_list(std::move(out));
}

std::vector<TestCase> unpack_cases(std::string_view bytes) {
  if (bytes.empty()) return {};
  const std::string plain = unpacked(bytes, kLargestCaseList).value_or("");
  std::vector<TestCase> cases;
  for (auto in = Decoder::open(kCasesFormat, plain); in && in->more();) {
    TestCase each{std::string(in->text()), std::string(in->text())};
    const std::uint64_t verdict = in->number();
    each.verdict = static_cast<TestCase::Verdict>(verdict);
    each.seconds = static_cast<double>(in->number()) / kMicroseconds;
    each.failure = in->text();
    if (!in->ok() || verdict > static_cast<std::uint64_t>(TestCase::Verdict::Skipped)) return {};
    cases.push_back(std::move(each));
  }
  return cases;
}

std::string pack_units(const std::vector<UnitResult>& units) {
  if (units.empty()) return "";
  Encoder out(kUnitsFormat);
  for (const auto& each : units) {
    out.text(each.name).text(each.file).text(name_of(each.verdict));
    out.number(to_ticks(each.seconds, kMicroseconds));
    out.number(each.reusing == Reusing::Reused ? 1 : 0);
  }
  return packed_list(std::move(out));
}

std::vector<UnitResult> unpack_units(std::string_view bytes) {
  if (bytes.empty()) return {};
  const std::string plain = unpacked(bytes, kLargestCaseList).value_or("");
  std::vector<UnitResult> units;
  for (auto in = Decoder::open(kUnitsFormat, plain); in && in->more();) {
    UnitResult each{std::string(in->text()), std::string(in->text())};
    const auto verdict = unit_verdict_named(in->text());
    each.seconds = static_cast<double>(in->number()) / kMicroseconds;
    if (in->number() != 0) each.reusing = Reusing::Reused;
    if (!in->ok() || !verdict) return {};
    each.verdict = *verdict;
    units.push_back(std::move(each));
  }
  return units;
}

}  // namespace testwake::cache
