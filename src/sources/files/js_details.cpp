// JavaScript's computed imports and globs, and what makes a file a test.
#include <unordered_set>
#include <utility>

#include "details.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::sources {
namespace {

class JsDetailReader {
 public:
  JsDetailReader(const Tokens& tokens, MentionWriter& out) : tokens_(tokens), out_(out) {}

  void read_code() {
    for (size_t at = 0; at < tokens_.size(); ++at) {
      const Token& token = tokens_[at];
      if (token.is_string()) quoted_code(at);
      if (!token.is_word()) continue;
      const auto owner = tokens_[at - 1].is('.') ? tokens_[at - 2].text : "";
      if (tokens_[at + 1].is('=')) assignment(at);
      if (owner == "meta" && token.text.starts_with("glob")) glob_call(at);
      if (owner == "meta" && token.is("vitest")) add(Kind::DeclaresTests, "vitest", at);
      if (owner.empty() && declares_test(at)) add(Kind::DeclaresTests, "test", at);
      if (!tokens_[at + 1].is('(')) continue;
      if (owner == "require" && token.is("context") && tokens_[at + 2].is_string()) {
        add(Kind::PartlyComputed, std::string(tokens_[at + 2].text) + "/*", at);
      }
      if (loads(at, owner)) loading_call(at);
    }
  }

  // What a key means depends on the key of the object that holds it.
  void read_settings() {
    std::vector<std::string_view> outer;
    std::string_view key;
    for (size_t at = 0; at < tokens_.size(); ++at) {
      const Token& token = tokens_[at];
      if (token.is('{')) outer.push_back(std::exchange(key, {}));
      if (token.is('}') && !outer.empty()) {
        key = outer.back();
        outer.pop_back();
      }
      if (tokens_[at + 1].is(':') && !tokens_[at - 1].is('?')) {
        key = token.text;
      } else if (token.is_string() && !token.text.starts_with('!')) {
        const bool is_vitest = !outer.empty() && outer.back() == "test";
        if (key == "testMatch" || (is_vitest && key == "include")) {
          add(Kind::TestGlob, token.text, at);
        }
        if (key == "testRegex")
          add(Kind::TestRegex, text::replace_all(token.text, "\\\\", "\\"), at);
        if (key == "forceRerunTriggers") add(Kind::ModuleGlob, token.text, at);
      } else if (key == "testRegex" && token.is_word() && token.text.starts_with('/')) {
        add(Kind::TestRegex, token.text.substr(1, token.text.size() - 2), at);
      }
    }
  }

 private:
  static constexpr size_t kLongestCall = 64;

  void add(Kind kind, std::string_view text, size_t at) {
    out_.add({kind, Use::Code, out_.line_at(tokens_[at].text.data()), text});
  }

  void assignment(size_t at) {
    const Token& value = tokens_[at + 2];
    if (tokens_[at - 1].is("const") && value.is_string() && !text::has(value.text, "${") &&
        !tokens_[at + 3].is('+') && !tokens_[at + 3].is('.')) {
      constants_.insert(tokens_[at].text);
    }
    if (value.is("createRequire") || tokens_[at + 4].is("createRequire")) {
      requires_.insert(tokens_[at].text);
    }
  }

  bool declares_test(size_t at) const {
    if (!text::is_one_of(tokens_[at].text, {"test", "it", "describe", "suite"})) return false;
    if (tokens_[at + 1].is('(')) return tokens_[at + 2].is_string() && tokens_[at + 3].is(',');
    return tokens_[at + 1].is('.') &&
           text::is_one_of(tokens_[at + 2].text, {"each", "for", "concurrent", "skipIf", "runIf"});
  }

  bool loads(size_t at, std::string_view owner) const {
    const auto name = tokens_[at].text;
    if (owner == "vi" || owner == "jest") {
      return text::is_one_of(name, {"importActual", "importMock", "requireActual", "requireMock"});
    }
    return owner.empty() && !tokens_[at - 1].is("function") &&
           (name == "import" || name == "require" || requires_.contains(name));
  }

  void loading_call(size_t at) {
    const size_t first = at + 2;
    size_t end = first;
    bool is_fixed = true;
    for (int depth = 0; end < first + kLongestCall; ++end) {
      const Token& token = tokens_[end];
      if (depth == 0 && (token.is(')') || token.is(','))) break;
      depth += static_cast<int>(token.is('(')) - static_cast<int>(token.is(')'));
      is_fixed = is_fixed && is_fixed_part(token);
    }
    const Token& start = tokens_[first];
    const bool defines_method = tokens_[end].is(')') && tokens_[end + 1].is('{');
    if (defines_method || end == first) return;
    if (end == first + 1 && (is_fixed || constants_.contains(start.text))) return;
    // The scan of paths works out `join(__dirname, "a")`.
    if (is_fixed && !start.is_string()) return;
    const auto head = start.is_string() ? start.text.substr(0, start.text.find("${")) : "";
    if (head.empty() || text::has(head, ":")) return add(Kind::Computed, tokens_[at].text, at);
    auto tail = tokens_[end - 1].is_string() ? tokens_[end - 1].text : "";
    tail.remove_prefix(tail.rfind('}') + 1);
    add(Kind::PartlyComputed, std::string(head) + '*' + std::string(tail), at);
  }

  static bool is_fixed_part(const Token& token) {
    if (token.is_string()) return !text::has(token.text, "${");
    return !token.is_word() ||
           text::is_one_of(token.text, {"path", "join", "resolve", "require", "__dirname", "new",
                                        "URL", "import", "meta", "url", "dirname", "href",
                                        "pathToFileURL", "fileURLToPath"});
  }

  void glob_call(size_t at) {
    size_t next = at + 1;
    while (next < at + kLongestCall && !tokens_[next].is('(')) ++next;
    const bool is_list = tokens_[++next].is('[');
    for (next += is_list ? 1 : 0; tokens_[next].is_string(); next += 2) {
      if (!tokens_[next].text.starts_with('!')) add(Kind::ModuleGlob, tokens_[next].text, next);
      if (!is_list || !tokens_[next + 1].is(',')) return;
    }
  }

  // Jest finds imports with a regular expression, so those in strings count for it.
  void quoted_code(size_t at) {
    static const Pattern import(
        R"(\b(?:(?:require|requireActual|import)\s*\(|from|import)\s*['"]([^'"`\s]+)['"])");
    const auto code = tokens_[at].text;
    if (code.find_first_of("'\"") == std::string_view::npos) return;
    for (const auto& match : import.all(code)) add(Kind::MaybeImport, match[1], at);
  }

  const Tokens& tokens_;
  MentionWriter& out_;
  std::unordered_set<std::string_view> constants_;
  std::unordered_set<std::string_view> requires_;
};

}  // namespace

void lex_js_details(Language language, const Tokens& tokens, MentionWriter& out) {
  JsDetailReader reader(tokens, out);
  if (language == Language::JsConfig) return reader.read_settings();
  reader.read_code();
}

}  // namespace testwake::sources
