// In a runner's configuration, the key that a path stands under says whether it is loaded.
#include "lexers.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/text.hpp"

namespace testwake::sources {
namespace {

enum class Section : std::uint8_t { Other, Aliases, Setup, Exclusions };

struct Place {
  Section section = Section::Other;
  // The nearest key before it, or the `find` that goes with a `replacement`.
  std::string_view key;
};

Section section_named(std::string_view key) {
  if (text::is_one_of(key, {"alias", "moduleNameMapper"})) return Section::Aliases;
  if (text::is_one_of(key, {"exclude", "coverage", "collectCoverageFrom"}) ||
      key.ends_with("IgnorePatterns")) {
    return Section::Exclusions;
  }
  const bool loads =
      key.starts_with("setupFiles") ||
      text::is_one_of(key, {"globalSetup", "globalTeardown", "testEnvironment", "environment",
                            "transform", "preset", "snapshotSerializers", "snapshotResolver",
                            "resolver", "runner", "testRunner", "testSequencer", "reporters"});
  return loads ? Section::Setup : Section::Other;
}

std::vector<Place> places_of(const Tokens& tokens) {
  std::vector<Place> places;
  Place now;
  int depth = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.is('{') || token.is('[') || token.is('(')) ++depth;
    if (token.is('}') || token.is(']') || token.is(')')) --depth;
    const bool ends = token.is(',') || token.is(';') || token.is("const") || token.is("export");
    if (depth < 0 || (depth == 0 && ends)) now.section = Section::Other;
    const bool is_key = tokens[at + 1].is(':') || tokens[at + 1].is('=');
    if (is_key && now.section == Section::Other) {
      now = {section_named(token.text)};
      depth = 0;
    } else if (is_key && token.text != "replacement") {
      now.key = token.text == "find" ? tokens[at + 2].text : token.text;
    }
    places.push_back(now);
  }
  return places;
}

// "^@app/(.*)$" gives "@app/*". Empty for an expression that is more than that.
std::string alias_pattern(std::string_view key) {
  if (key.size() > 2 && key.starts_with('/') && key.ends_with('/')) {
    key = key.substr(1, key.size() - 2);
  }
  if (key.starts_with('^')) key.remove_prefix(1);
  if (key.ends_with('$')) key.remove_suffix(1);
  std::string pattern(key);
  for (const auto* group : {"(.*)", "(.+)", "([^/]+)"}) {
    pattern = text::replace_all(pattern, group, "*");
  }
  std::erase(pattern, '\\');
  return pattern.find_first_of("()[]|+?") == std::string::npos ? pattern : "";
}

void add_alias(std::string_view key, const SpelledPath& target, int line, MentionWriter& out) {
  const std::string pattern = key.size() > kLongestMention ? "" : alias_pattern(key);
  if (pattern.empty()) return add_path(target, Use::Setup, line, out);
  // Such as "\\.css$", which matches more than its pattern says.
  if (key.ends_with('$') && !key.starts_with('^') && !text::has(target.text, "*")) {
    add_path(target, Use::Setup, line, out);
  }
  // In `new URL("./src", import.meta.url)` a `*` stands for the file's own name.
  const std::string place =
      target.kind == Kind::FilePath ? "./" + path::join("", target.text) : target.text;
  out.add({Kind::Alias, Use::Settings, line, pattern + '\n' + place});
  if (text::has(pattern, "*")) return;
  const auto* rest = pattern.ends_with('/') ? "*\n" : "/*\n";
  out.add({Kind::Alias, Use::Settings, line, pattern + rest + place + "/*"});
}

}  // namespace

void lex_js_config(const Tokens& tokens, const std::vector<FoundPath>& paths, MentionWriter& out) {
  const std::vector<Place> places = places_of(tokens);
  for (const auto& [spelled, token, is_doubtful] : paths) {
    const Place& place = places[token];
    if (tokens[token + 1].is(':') && !tokens[token - 1].is('?')) continue;
    const int line = out.line_at(tokens[token].text.data());
    if (place.section == Section::Other) {
      add_path(spelled, Use::Settings, line, out);
    } else if (place.section == Section::Aliases && !tokens[token - 2].is("find")) {
      add_alias(place.key, spelled, line, out);
    } else if (place.section == Section::Setup) {
      add_path(spelled, Use::Setup, line, out);
      if (spelled.kind == Kind::Path) out.add({Kind::JsImport, Use::Setup, line, spelled.text});
    }
  }
}

}  // namespace testwake::sources
