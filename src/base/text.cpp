#include "testwake/base/text.hpp"

#include <fmt/format.h>

#include <numeric>

#include "testwake/base/pattern.hpp"

namespace testwake::text {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

std::vector<std::string_view> split_at_any(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at < row.size(); ++at) {
      const size_t replaced = diagonal + (letter == right[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return contains(choices, text);
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  return split_at_any(text, {&separator, 1});
}

std::vector<std::string_view> words(std::string_view text) { return split_at_any(text, kBlanks); }

std::vector<std::string_view> lines(std::string_view text) {
  std::vector<std::string_view> found;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    found.push_back(text.substr(0, end > 0 && text[end - 1] == '\r' ? end - 1 : end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return found;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string joined;
  for (const auto& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string summarize(const Strings& parts, size_t most) {
  if (parts.size() <= most) return join(parts, ", ");
  const Strings shown(parts.data(), parts.data() + most);
  return fmt::format("{} and {} more", join(shown, ", "), parts.size() - most);
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    // U+0080 to U+009F, among which is a one-letter form of `ESC [`.
    if (shown.ends_with('\xC2') && byte >= 0x80 && byte < 0xA0) {
      shown.pop_back();
      shown += fmt::format("\\u{:04x}", byte);
    } else if (byte < 0x20 || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += letter;
    }
  }
  return shown;
}

std::string without_colours(std::string text) {
  static const Pattern escape(R"(\x1b(?:\[[0-9;?]*[A-Za-z]|\(B))");
  return has(text, "\x1b") ? escape.replace(std::move(text), "") : text;
}

std::string count(size_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

std::optional<std::string> nearest(std::string_view wrong, const Strings& candidates) {
  constexpr size_t kLongestName = 256;
  if (wrong.size() > kLongestName) return std::nullopt;
  std::optional<std::string> best;
  size_t best_distance = std::max<size_t>(2, wrong.size() / 3) + 1;
  for (const auto& candidate : candidates) {
    size_t distance = edit_distance(lower(wrong), lower(candidate));
    if (wrong.size() > 2 && has(candidate, wrong)) distance = std::min<size_t>(distance, 2);
    if (distance < best_distance) {
      best_distance = distance;
      best = candidate;
    }
  }
  return best;
}

std::string suggestion(std::string_view wrong, const Strings& candidates) {
  const auto best = nearest(wrong, candidates);
  return best ? fmt::format(" Did you mean '{}'?", *best) : "";
}

}  // namespace testwake::text
