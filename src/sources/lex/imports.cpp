// Import statements, language by language.
#include <unordered_map>
#include <unordered_set>

#include "lexers.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/base/text.hpp"

namespace testwake::sources {
namespace {

using text::is_one_of;

// The text between the first `open` and the next `close`.
std::string_view between(std::string_view text, char open, char close) {
  const size_t from = text.find(open);
  const size_t to = from == std::string_view::npos ? from : text.find(close, from + 1);
  return to == std::string_view::npos ? std::string_view() : text.substr(from + 1, to - from - 1);
}

class ImportReader {
 public:
  ImportReader(Tokens& tokens, MentionWriter& out) : tokens_(tokens), out_(out) {}

  void read_statement(Language language, size_t at) {
    const Token& token = tokens_[at];
    switch (language) {
      case Language::JavaScript:
      case Language::Markup:
      case Language::JsConfig:
        if (token.is_string() && is_js_specifier(at)) js_import(at);
        if (token.is_word()) js_name(at);
        break;
      case Language::JsPlugins:
        if (token.is_string()) add(Kind::JsImport, token.text, token.text);
        break;
      case Language::Python:
        python_statement(at);
        break;
      case Language::Go:
        if (token.is("import")) go_imports(at + 1);
        break;
      case Language::Rust:
        if (token.is_string() && is_rust_module_path(at)) claim(Kind::CodeFile, at);
        break;
      case Language::Dart:
        if (token.is("import") || token.is("export") || token.is("part")) dart_directive(at + 1);
        break;
      case Language::C:
        if (token.is('#')) preprocessor_line(at + 1);
        break;
      case Language::Protobuf:
        if (token.is("import")) claim(Kind::Include, at + (tokens_[at + 1].is_word() ? 2 : 1));
        break;
      default:
        break;
    }
  }

  void typescript_directive(std::string_view comment) {
    if (!text::has(comment, "<reference ")) return;
    const char quote = text::has(comment, "\"") ? '"' : '\'';
    const auto target = between(comment, quote, quote);
    if (text::has(comment, " path")) add(Kind::CodeFile, target, comment);
    if (text::has(comment, " types")) add(Kind::JsImport, target, comment);
  }

  // go:embed, and the C that cgo reads from comments.
  void go_directives(std::string_view comment) {
    if (comment.starts_with("//go:embed ")) return go_embed(comment);
    if (!text::has(comment, "#")) return;
    for (const auto line : text::lines(comment.substr(2))) {
      const auto directive = text::trim(line);
      if (directive.starts_with("#include")) add(Kind::Include, between(line, '"', '"'), line);
      if (directive.starts_with("#cgo ")) {
        lex_command(directive.substr(1), Use::Code, out_.line_at(line.data()), out_);
      }
    }
  }

 private:
  void add(Kind kind, std::string_view target, std::string_view place) {
    out_.add({kind, Use::Code, out_.line_at(place.data()), target});
  }

  void claim(Kind kind, size_t at) {
    if (!tokens_[at].is_string()) return;
    tokens_.all[at].claimed = true;
    add(kind, tokens_[at].text, tokens_[at].text);
  }

  bool is_js_specifier(size_t at) const {
    if (tokens_[at - 1].is("from") || tokens_[at - 1].is("import")) return true;
    if (!tokens_[at - 1].is('(')) return false;
    const size_t callee = before_type_arguments(at - 2);
    const auto name = tokens_[callee].text;
    const auto owner = tokens_[callee - 1].is('.') ? tokens_[callee - 2].text : "";
    if (is_one_of(owner, {"vi", "jest", "vitest", "mock"})) {
      return text::has(name, "ock") || text::has(name, "Actual") || name == "module";
    }
    if (name == "resolve") return owner == "meta" || owner.ends_with("equire");
    // The last is createRequire(import.meta.url)("name").
    return name == "import" || name.ends_with("require") || name == "proxyquire" ||
           requires_.contains(name) || (tokens_[callee].is(')') && tokens_[callee - 1].is("url"));
  }

  // A variable may hold a specifier, or a `require` under another name.
  void js_name(size_t at) {
    const auto name = tokens_[at].text;
    if (tokens_[at + 1].is('=')) {
      const Token& value = tokens_[at + 2];
      if (value.is_string()) js_strings_[name] = value.text;
      if (value.is("createRequire") ||
          (tokens_[at + 3].is('.') && tokens_[at + 4].is("createRequire")))
        requires_.insert(name);
    } else if (tokens_[at - 1].is('(') && !js_strings_.empty()) {
      const auto known = js_strings_.find(name);
      if (known != js_strings_.end() && is_js_specifier(at))
        add(Kind::JsImport, known->second, name);
    }
  }

  // Steps back over the `<...>` of `vi.importActual<typeof x>(`.
  size_t before_type_arguments(size_t at) const {
    constexpr size_t kLongestType = 24;
    if (!tokens_[at].is('>')) return at;
    for (size_t back = 1; back < kLongestType; ++back) {
      if (tokens_[at - back].is('<')) return at - back - 1;
    }
    return at;
  }

  void js_import(size_t at) {
    const auto specifier = tokens_[at].text;
    const size_t hole = specifier.find("${");
    if (hole == std::string_view::npos && !tokens_[at + 1].is('+'))
      return claim(Kind::JsImport, at);
    // A computed one is left to be read as a path, but its start may name a package.
    const auto start = specifier.substr(0, hole);
    tokens_.all[at].starts_import = is_relative(start);
    if (is_relative(start) || start.empty()) return;
    add(Kind::JsImport, std::string(start) + '*', specifier);
  }

  void python_statement(size_t at) {
    const Token& token = tokens_[at];
    if (token.is_string()) return python_module_string(at);
    if (!token.starts_line && !tokens_[at - 1].is(';') && !tokens_[at - 1].is(':')) return;
    if (token.is("import")) return python_names("", at + 1);
    if (!token.is("from")) return;
    std::string module;
    for (++at; tokens_[at].is('.'); ++at) module += module.empty() ? "./" : "../";
    if (!tokens_[at].is("import")) module += dotted_name(at) + '/';
    if (tokens_[at].is("import")) python_names(module, at + (tokens_[at + 1].is('(') ? 2 : 1));
  }

  // Each name may be a submodule, so it is kept as part of the path.
  void python_names(const std::string& module, size_t at) {
    if (module.size() > kLongestMention) return;
    if (tokens_[at].is('*')) add(Kind::PythonImport, module + "__init__", tokens_[at].text);
    while (tokens_[at].is_word()) {
      const auto place = tokens_[at].text;
      add(Kind::PythonImport, module + dotted_name(at), place);
      if (tokens_[at].is("as")) at += 2;
      if (!tokens_[at++].is(',')) return;
    }
  }

  std::string dotted_name(size_t& at) const {
    std::string name(tokens_[at++].text);
    for (; tokens_[at].is('.') && tokens_[at + 1].is_word(); at += 2) {
      name.append("/").append(tokens_[at + 1].text);
    }
    return name;
  }

  void python_module_string(size_t at) {
    constexpr size_t kMostPlugins = 64;
    size_t first = at;
    while (at - first < kMostPlugins && tokens_[first - 1].is(',') &&
           tokens_[first - 2].is_string()) {
      first -= 2;
    }
    const bool names_module =
        tokens_[first - 2].is("pytest_plugins") || tokens_[first - 3].is("pytest_plugins") ||
        (tokens_[at - 1].is('(') &&
         is_one_of(tokens_[at - 2].text,
                   {"import_module", "__import__", "importorskip", "patch", "find_spec",
                    "run_module", "setattr", "files", "get_data"})) ||
        (tokens_[at - 1].is(',') && tokens_[at - 2].text == "-m");
    const auto module = tokens_[at].text;
    if (!names_module || module.starts_with('.') || text::has(module, "/")) return;
    add(Kind::PythonImport, text::replace_all(module, ".", "/"), module);
  }

  void go_imports(size_t at) {
    if (!tokens_[at].is('(')) return claim(Kind::GoImport, at + (tokens_[at].is_string() ? 0 : 1));
    for (; at < tokens_.size() && !tokens_[at].is(')') && !tokens_[at].is("import"); ++at) {
      claim(Kind::GoImport, at);
    }
  }

  void go_embed(std::string_view comment) {
    for (const auto& words : shell::commands(comment.substr(comment.find(' ')))) {
      for (std::string_view pattern : words) {
        if (pattern.starts_with("all:")) pattern.remove_prefix(4);
        // The prefix tells a pattern that takes everything from a path that is all unknown.
        add(Kind::FilePath, pattern == "*" ? "?*" : pattern, comment);
      }
    }
  }

  bool is_rust_module_path(size_t at) const {
    if (tokens_[at - 1].is('(')) return tokens_[at - 2].is('!') && tokens_[at - 3].is("include");
    return tokens_[at - 1].is('=') && tokens_[at - 2].is("path") &&
           (tokens_[at - 3].is('[') || (tokens_[at - 3].is(',') && tokens_[at + 2].is(']')));
  }

  // With the alternatives of `import 'a.dart' if (dart.library.io) 'b.dart';`.
  void dart_directive(size_t at) {
    if (!tokens_[at].is_string()) return;
    for (const size_t first = at; at < tokens_.size() && !tokens_[at].is(';'); ++at) {
      if (tokens_[at].is("import") || tokens_[at].is("export") || tokens_[at].is("part")) return;
      if (at == first || tokens_[at - 1].is(')')) claim(Kind::DartImport, at);
    }
  }

  void preprocessor_line(size_t at) {
    constexpr size_t kMostTokens = 64;
    if (!is_one_of(tokens_[at].text, {"include", "include_next", "import", "embed"})) return;
    if (!tokens_[++at].is('<')) return claim(Kind::Include, at);
    for (size_t close = at + 1; close < at + kMostTokens; ++close) {
      if (!tokens_[close].is('>')) continue;
      const std::string_view header(tokens_[at].text.data() + 1, tokens_[close].text.data());
      return add(Kind::SystemInclude, header, header);
    }
  }

  Tokens& tokens_;
  MentionWriter& out_;
  std::unordered_map<std::string_view, std::string_view> js_strings_;
  std::unordered_set<std::string_view> requires_;
};

}  // namespace

void lex_imports(Language language, Tokens& tokens, MentionWriter& out) {
  ImportReader reader(tokens, out);
  for (size_t at = 0; at < tokens.size(); ++at) reader.read_statement(language, at);
  for (const auto comment : tokens.comments) {
    if (language == Language::Go) reader.go_directives(comment);
    if (language == Language::JavaScript) reader.typescript_directive(comment);
  }
}

}  // namespace testwake::sources
