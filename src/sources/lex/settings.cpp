// Stylesheets, and settings files of any format. No parser is needed to find the paths in them.
#include <array>
#include <cctype>

#include "lexers.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::sources {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

constexpr auto kSeparators = [] {
  std::array<bool, 256> table{};
  for (const char letter : std::string_view(" \t\r\"'`=,;:|<>(){}[]\\"))
    table[static_cast<unsigned char>(letter)] = true;
  return table;
}();

bool is_separator(char letter) { return kSeparators[static_cast<unsigned char>(letter)]; }

bool is_comment(std::string_view line) {
  return line.starts_with("# ") || line.starts_with(';') || line.starts_with("//") ||
         line.starts_with("/*") || line.starts_with("* ");
}

// `before` is the letter in front of the word.
void add_word(std::string_view word, char before, int line, MentionWriter& out) {
  // A URL's host, unless it has none, as in sqlite:///../db/test.db.
  if (word.starts_with("//") && !word.starts_with("///")) return;
  // What follows `%(here)s`, `$ROOT` or `${ROOT}` may start from any folder.
  if (word.starts_with('$') || (before == ')' && word.starts_with("s/")))
    word.remove_prefix(std::min(word.find('/'), word.size()));
  word.remove_prefix(std::min(word.find_first_not_of("/!"), word.size()));
  if (word.starts_with("../") || word.starts_with("./../")) {
    if (const auto spelled = read_spelled_path(word)) add_path(*spelled, Use::Settings, line, out);
  } else {
    add_file_name(word, Use::Settings, line, out);
  }
}

// A name with spaces or brackets is whole only between quotes, or as all of a value.
void add_whole_values(std::string_view line, int number, MentionWriter& out) {
  const auto add = [&](std::string_view value) {
    if (text::has(value, "/")) add_file_name(text::trim(value), Use::Settings, number, out);
  };
  size_t open = line.find_first_of("\"'");
  if (open == kNotFound) {
    const size_t sign = line.starts_with("- ") ? 0 : line.find_first_of("=:");
    return add(sign == kNotFound ? line : line.substr(sign + 1));
  }
  for (size_t close = 0;
       open != kNotFound && (close = line.find(line[open], open + 1)) != kNotFound;
       open = line.find_first_of("\"'", close + 1)) {
    add(line.substr(open + 1, close - open - 1));
  }
}

void lex_line(std::string_view line, int number, MentionWriter& out) {
  for (size_t at = 0; at < line.size(); ++at) {
    const size_t start = at;
    while (at < line.size() && !is_separator(line[at])) ++at;
    if (at > start)
      add_word(line.substr(start, at - start), start > 0 ? line[start - 1] : ' ', number, out);
  }
  if (text::has(line, "/")) add_whole_values(line, number, out);
}

// Sass and Less leave out the extension, and Sass a partial's underscore too.
void add_style_import(std::string_view written, int line, MentionWriter& out) {
  for (const std::string_view prefix : {"~", "pkg:"}) {
    if (written.starts_with(prefix)) written.remove_prefix(prefix.size());
  }
  if (text::has(written, ":") || written.starts_with('/')) return;
  if (!is_relative(written)) return out.add({Kind::JsImport, Use::Code, line, written});
  const auto partial = path::join(path::parent(written), '_' + std::string(path::name(written)));
  const bool is_whole = is_stylesheet(written);
  add_path({Kind::FilePath, std::string(written), true}, Use::Code, line, out);
  add_path({Kind::FilePath, partial + (is_whole ? "" : ".*"), true}, Use::Code, line, out);
  if (!is_whole) add_path({Kind::FilePath, std::string(written) + ".*"}, Use::Code, line, out);
}

}  // namespace

void lex_settings(std::string_view source, MentionWriter& out) {
  int number = 0;
  for (const auto whole : text::lines(source)) {
    ++number;
    const auto line = text::trim(whole);
    if (!is_comment(line)) lex_line(line, number, out);
  }
}

void lex_stylesheet(std::string_view source, MentionWriter& out) {
  static const Pattern import(R"((?m)(?:@(?:import|use|forward|require|reference|config|plugin))"
                              R"(\s*(?:\([\w, ]*\)\s*)?|\bfrom\s+|['"],\s*)['"]([^'"\s]+)['"])"
                              R"(|@import\s+([\w.~@][^'"()\s;,]*);?$)");
  static const Pattern url(R"(url\(\s*['"]?([^'"()?#\n]+))");
  for (const auto& match : import.all(source)) {
    const auto written = match[1].empty() ? match[2] : match[1];
    // After a comma, a bare name is more likely a font's.
    if (!match[0].starts_with('@') && !text::has(written, "/")) continue;
    add_style_import(written, out.line_at(written.data()), out);
  }
  for (const auto& match : url.all(source)) {
    if (!text::has(match[1], ":"))
      add_path({Kind::FilePath, std::string(match[1])}, Use::Code, out.line_at(match[1].data()),
               out);
  }
  int number = 0;
  for (const auto line : text::lines(source)) {
    ++number;
    if (!is_comment(text::trim(line)) && line.find_first_of("\"'") != kNotFound &&
        text::has(line, "/"))
      add_whole_values(line, number, out);
  }
}

}  // namespace testwake::sources
