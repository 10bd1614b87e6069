#include "testwake/model/code_use.hpp"

#include <fmt/format.h>

#include <utility>

namespace testwake {
namespace {

// The path is four lines: the file, its id, its outline's name, and the use. A record may hold
// millions of indexes, so a use has a digit for its flags, and then the gap before each index in
// digits of five bits, lowest first. A sixth bit says that more follow.
constexpr char kZeroDigit = '0';
constexpr unsigned kDigitBits = 5;
constexpr unsigned kMoreDigits = 1U << kDigitBits;
constexpr unsigned kSeesPositions = 1;
constexpr unsigned kIsStrict = 2;

}  // namespace

Read read_of_code(const CodeVersion& version, const CodeUse& use) {
  std::string text =
      fmt::format("{}\n{}\n{}\n", version.file, version.source.hex(), version.outline.hex());
  const auto add_digit = [&](unsigned value) { text += static_cast<char>(kZeroDigit + value); };
  add_digit((use.sees_positions ? kSeesPositions : 0) | (use.is_strict ? kIsStrict : 0));
  std::uint32_t last = 0;
  for (const std::uint32_t index : use.ran) {
    std::uint32_t gap = index - std::exchange(last, index);
    for (; gap >= kMoreDigits; gap >>= kDigitBits) add_digit(kMoreDigits | (gap % kMoreDigits));
    add_digit(gap);
  }
  return {std::move(text), Read::Kind::Code};
}

std::string_view version_text_of(const Read& read) {
  return std::string_view(read.path).substr(0, read.path.rfind('\n'));
}

std::optional<CodeVersion> version_of(const Read& read) {
  std::string_view rest = version_text_of(read);
  const auto take_last_digest = [&]() -> std::optional<Digest> {
    const size_t end = rest.rfind('\n');
    if (end == std::string_view::npos) return std::nullopt;
    const auto hex = std::exchange(rest, rest.substr(0, end)).substr(end + 1);
    return hex.empty() ? Digest() : Digest::from_hex(hex);
  };
  const auto outline = take_last_digest();
  const auto source = take_last_digest();
  if (!outline || !source || read.path.ends_with('\n')) return std::nullopt;
  return CodeVersion{RepoPath(rest), *source, *outline};
}

CodeUse use_of(const Read& read) {
  const auto digits = std::string_view(read.path).substr(read.path.rfind('\n') + 1);
  const auto value_at = [&](size_t at) { return static_cast<unsigned>(digits[at] - kZeroDigit); };
  if (digits.empty()) return {};
  CodeUse use{{}, (value_at(0) & kSeesPositions) != 0, (value_at(0) & kIsStrict) != 0};
  std::uint32_t index = 0;
  std::uint32_t scale = 1;
  for (size_t at = 1; at < digits.size(); ++at) {
    index += (value_at(at) % kMoreDigits) * scale;
    const bool is_last = (value_at(at) & kMoreDigits) == 0;
    scale = is_last ? 1 : scale << kDigitBits;
    if (is_last) use.ran.push_back(index);
  }
  return use;
}

ReadSet joined_code(const ReadSet& reads) {
  ReadSet joined;
  std::map<std::string_view, std::pair<const Read*, CodeUse>> by_version;
  for (const auto& read : reads) {
    if (read.kind != Read::Kind::Code) {
      joined.push_back(read);
      continue;
    }
    CodeUse& all =
        by_version.try_emplace(version_text_of(read), &read, CodeUse()).first->second.second;
    const CodeUse use = use_of(read);
    std::vector<std::uint32_t> both;
    std::ranges::set_union(all.ran, use.ran, std::back_inserter(both));
    all = {std::move(both), all.sees_positions || use.sees_positions,
           all.is_strict || use.is_strict};
  }
  for (const auto& [text, found] : by_version)
    joined.push_back(read_of_code(version_of(*found.first).value_or(CodeVersion()), found.second));
  sort_unique(joined);
  return joined;
}

ReadSet code_of_sources(const ReadSet& reads) {
  ReadSet joined = joined_code(reads);
  std::erase_if(joined, [](const Read& read) {
    return read.kind == Read::Kind::Code && version_of(read).value_or(CodeVersion()).is_built();
  });
  return joined;
}

std::vector<Digest> outlines_named_by(const ReadSet& reads) {
  std::vector<Digest> names;
  for (const auto& read : reads) {
    const auto version = read.kind == Read::Kind::Code ? version_of(read) : std::nullopt;
    if (version) names.push_back(version->outline);
  }
  sort_unique(names);
  return names;
}

}  // namespace testwake
