// Cargo and uv accept TOML 1.1. The system's compiled toml++ does not, so only its headers are
// used.
#define TOML_ENABLE_UNRELEASED_FEATURES 1
// One of its assertions fails on `[[[`, which it goes on to report as the mistake that it is.
#define TOML_ASSERT(expression) static_assert(true)
// With libc++ 22, macOS's <math.h> takes only a part of <float.h>, which is then never read again.
#if defined(__APPLE__) && !defined(FLT_RADIX)
#define FLT_RADIX __FLT_RADIX__
#endif
#include <toml++/toml.h>

#include <sstream>

#include "source.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::formats {
namespace {

using Kind = Node::Kind;

Node convert(const toml::node& value, const Source& source, size_t depth) {
  const auto line = static_cast<int>(value.source().begin.line);
  source.check_depth(depth, line);
  if (const auto* table = value.as_table()) {
    // toml++ sorts keys by name; errors and listings should follow the file.
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [key, item] : *table) entries.emplace_back(&key, &item);
    std::stable_sort(entries.begin(), entries.end(), [](const auto& left, const auto& right) {
      return left.first->source().begin < right.first->source().begin;
    });
    Node map(Kind::Map, {}, line);
    for (const auto& [key, item] : entries) {
      map.set(std::string(key->str()), convert(*item, source, depth + 1));
    }
    return map;
  }
  if (const auto* array = value.as_array()) {
    Node list(Kind::List, {}, line);
    for (const auto& item : *array) list.add(convert(item, source, depth + 1));
    return list;
  }
  if (const auto* text = value.as_string()) return Node(Kind::String, text->get(), line);
  if (const auto* flag = value.as_boolean()) {
    return Node(Kind::Bool, flag->get() ? "true" : "false", line);
  }
  if (const auto* whole = value.as_integer()) {
    return Node(Kind::Number, std::to_string(whole->get()), line);
  }
  if (const auto* real = value.as_floating_point()) {
    return Node(Kind::Number, fmt::format("{}", real->get()), line);
  }
  std::ostringstream date;
  date << toml::toml_formatter(value);
  return Node(Kind::String, date.str(), line);
}

// toml++ searches plain lists of the tables that headers and dotted keys have made.
void check_named_tables(std::string_view content, Source source) {
  constexpr size_t kMostTables = 50'000;
  static const std::string name = R"([ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*)";
  static const Pattern naming(
      fmt::format(R"((?m)^[ \t]*\[\[?{0}(?:\.{0})*\]|(?:^|[{{,]){0}(?:\.{0})+=)", name));
  if (content.size() < 2 * kMostTables) return;
  size_t tables = 0;
  for (size_t from = 0; const auto match = naming.first(content, from);) {
    const auto key = match->front();
    from = static_cast<size_t>(key.data() - content.data()) + key.size();
    tables +=
        static_cast<size_t>(std::count(key.begin(), key.end(), '.')) + (key.ends_with(']') ? 1 : 0);
    if (tables <= kMostTables) continue;
    source.fail(
        source.line_at(from),
        fmt::format("its headers and dotted keys name more tables than the limit of {}; split it",
                    kMostTables));
  }
}

// toml++ builds its whole tree before anything can be counted. It limits nested values, but
// recurses freely on `a.b.c...`, until the stack ends.
void check_before_parsing(std::string_view content, const Source& source) {
  constexpr size_t kMostDots = 10'000;
  size_t line = 1;
  size_t dots = 0;
  // Each may bring a value, wherever it stands.
  size_t signs = 0;
  for (const char letter : content) {
    if (letter == '\n') {
      ++line;
      dots = 0;
    } else if (letter == '.' || letter == ',' || letter == '=' || letter == '[') {
      source.check_values(++signs, line);
      if (letter == '.' && ++dots > kMostDots) source.check_depth(dots, line);
    }
  }
}

}  // namespace

Node read_toml(std::string_view content, std::string_view file) {
  const Source source(content, file);
  check_before_parsing(content, source);
  check_named_tables(content, source);
  try {
    return convert(toml::parse(content), source, 0);
  } catch (const toml::parse_error& error) {
    source.fail(error.source().begin.line, error.description());
  }
}

// A JSON string is a TOML string, except that TOML wants DEL escaped too.
std::string toml_string(std::string_view value) {
  return text::replace_all(write_json(Node::string(value)), "\x7f", "\\u007f");
}

}  // namespace testwake::formats
