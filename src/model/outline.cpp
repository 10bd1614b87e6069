#include "testwake/model/outline.hpp"

#include <array>
#include <charconv>
#include <unordered_map>

#include "testwake/base/codec.hpp"

namespace testwake {
namespace {

// In the order of OutlinePart::Kind.
constexpr std::array<std::string_view, 4> kPartKinds{"load", "name", "evaluated", "body"};
constexpr std::string_view kDoubtStart = "doubt\t";

std::uint32_t line_number(std::string_view digits) {
  std::uint32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

std::optional<OutlinePart> parse_part(std::string_view line) {
  std::array<std::string_view, 7> fields;
  if (static_cast<size_t>(std::ranges::count(line, '\t')) != fields.size() - 1) return std::nullopt;
  for (auto& field : fields) {
    field = line.substr(0, line.find('\t'));
    line.remove_prefix(std::min(field.size() + 1, line.size()));
  }
  const auto [word, id, digest, lines, layout, defines, names] = fields;
  const auto* kind = std::ranges::find(kPartKinds, word);
  if (kind == kPartKinds.end() || digest.empty()) return std::nullopt;
  OutlinePart part{static_cast<OutlinePart::Kind>(kind - kPartKinds.begin()),
                   std::string(id),
                   quick_hash(digest),
                   layout.empty() ? 0 : quick_hash(layout),
                   line_number(lines),
                   line_number(lines.substr(lines.find('-') + 1))};
  for (const auto name : text::split(defines, ' ')) part.defines.emplace_back(name);
  for (const auto name : text::split(names, ' ')) {
    if (name.ends_with('*')) {
      part.prefixes.emplace_back(name.substr(0, name.size() - 1));
    } else {
      part.names.push_back(hash_of_name(name));
    }
  }
  sort_unique(part.defines);
  sort_unique(part.names);
  sort_unique(part.prefixes);
  return part;
}

}  // namespace

std::optional<Outline> parse_outline(std::string_view text) {
  const auto lines = text::split(text, '\n');
  if (lines.empty() || lines.front() != kOutlineHeader) return std::nullopt;
  Outline outline;
  std::unordered_map<std::string, unsigned> counts;
  for (size_t at = 1; at < lines.size(); ++at) {
    if (lines[at].starts_with(kDoubtStart)) {
      const auto doubt = lines[at].substr(kDoubtStart.size());
      return doubt.empty() ? std::nullopt : std::optional(Outline{.doubt = std::string(doubt)});
    }
    auto part = parse_part(lines[at]);
    if (!part) return std::nullopt;
    // No field has a tab, so this cannot be another part's id.
    if (const unsigned earlier = counts[part->id]++; earlier > 0)
      part->id += " #\t" + std::to_string(earlier);
    outline.parts.push_back(std::move(*part));
  }
  return outline;
}

std::uint32_t hash_of_name(std::string_view name) {
  return static_cast<std::uint32_t>(quick_hash(name));
}

}  // namespace testwake
