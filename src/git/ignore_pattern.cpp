#include "ignore_pattern.hpp"

#include <bitset>
#include <cwctype>

#include "testwake/base/text.hpp"

namespace testwake::git {
namespace {

using ByteSet = std::bitset<256>;

unsigned char take_byte(std::string_view& rest) {
  const char letter = rest.front();
  rest.remove_prefix(1);
  return static_cast<unsigned char>(letter);
}

std::optional<unsigned char> take_unescaped(std::string_view& rest) {
  if (rest.starts_with('\\')) rest.remove_prefix(1);
  return rest.empty() ? std::nullopt : std::optional(take_byte(rest));
}

// The name in `[:name:]`, if that comes next.
std::optional<std::string_view> class_name_in(std::string_view rest) {
  // Longer than any name. It keeps the search for the end from being repeated over a long line.
  constexpr size_t kLongestName = 64;
  const size_t end = rest.starts_with("[:") ? rest.substr(0, kLongestName).find(']') : 0;
  if (end < 3 || end > kLongestName || rest[end - 1] != ':') return std::nullopt;
  return rest.substr(2, end - 3);
}

// What follows a `[`, up to its `]`, as the bytes that it lists.
std::optional<ByteSet> take_members(std::string_view& rest) {
  ByteSet members;
  constexpr int kNoStart = -1;
  int range_start = kNoStart;
  do {
    if (const auto name = class_name_in(rest)) {
      const auto kind = std::wctype(std::string(*name).c_str());
      if (kind == 0) return std::nullopt;
      for (unsigned byte = 1; byte < 0x80; ++byte) {
        if (std::iswctype(byte, kind) != 0) members.set(byte);
      }
      rest.remove_prefix(name->size() + 4);
      range_start = kNoStart;
      continue;
    }
    const bool is_range =
        range_start != kNoStart && rest.starts_with('-') && !rest.starts_with("-]");
    rest.remove_prefix(is_range ? 1 : 0);
    const auto last = take_unescaped(rest);
    if (!last) return std::nullopt;
    for (int byte = is_range ? range_start : *last; byte <= *last; ++byte) members.set(byte);
    range_start = is_range ? kNoStart : *last;
  } while (!rest.starts_with(']'));
  rest.remove_prefix(1);
  return members.reset('/').reset(0);
}

std::optional<std::string> take_class(std::string_view& rest) {
  const bool negated = rest.starts_with('!') || rest.starts_with('^');
  rest.remove_prefix(negated ? 1 : 0);
  const auto members = take_members(rest);
  if (!members || (members->none() && !negated)) return std::nullopt;
  if (members->none()) return "?";
  std::string written = negated ? "[!" : "[";
  for (size_t first = 1; first < members->size(); ++first) {
    if (!members->test(first)) continue;
    written.append({'\\', static_cast<char>(first)});
    size_t last = first;
    while (last + 1 < members->size() && members->test(last + 1)) ++last;
    if (last > first) written.append({'-', '\\', static_cast<char>(last)});
    first = last;
  }
  return written + ']';
}

// What follows a first star.
std::string_view take_stars(std::string_view& rest, bool starts_segment) {
  const size_t more = std::min(rest.find_first_not_of('*'), rest.size());
  rest.remove_prefix(more);
  if (more == 0 || !starts_segment) return "*";
  if (rest.empty() || rest.starts_with('/')) return "**";
  // Before an escaped slash, they stand for at least one folder.
  return rest.starts_with("\\/") ? "*/**" : "*";
}

}  // namespace

std::optional<std::string> glob_of_pattern(std::string_view pattern) {
  std::string glob;
  while (!pattern.empty()) {
    const bool starts_segment = glob.empty() || glob.back() == '/';
    const char letter = static_cast<char>(take_byte(pattern));
    if (letter == '*') {
      glob += take_stars(pattern, starts_segment);
    } else if (letter == '[') {
      const auto members = take_class(pattern);
      if (!members) return std::nullopt;
      glob += *members;
    } else if (letter != '\\') {
      glob += letter;
    } else if (pattern.empty()) {
      return std::nullopt;
    } else if (!pattern.starts_with('/')) {
      glob.append({letter, static_cast<char>(take_byte(pattern))});
    }
  }
  const bool has_empty_segment =
      glob.empty() || glob.starts_with('/') || glob.ends_with('/') || text::has(glob, "//");
  return has_empty_segment ? std::nullopt : std::optional(glob);
}

}  // namespace testwake::git
