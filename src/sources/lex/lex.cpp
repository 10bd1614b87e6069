#include "lex.hpp"

#include "lexers.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shebang.hpp"
#include "testwake/base/text.hpp"
#include "testwake/formats/encoding.hpp"

namespace testwake::sources {
namespace {

// The comments that make a compiler or a test runner load a package.
void lex_js_pragmas(std::string_view source, MentionWriter& out) {
  static const Pattern pragma(R"(@(?:jsxImportSource|(?:jest|vitest)-environment) +([\w@./-]+))");
  if (!text::has(source, "@jsxImportSource") && !text::has(source, "est-environment ")) return;
  for (const auto& match : pragma.all(source)) {
    out.add({Kind::JsImport, Use::Code, out.line_at(match[1].data()), match[1]});
  }
}

// Whatever a script mentions is in a string or a comment, or is made with `dirname`. Unless a
// variable may carry a string further down, only the statement that holds the last one is needed.
std::string_view telling_part(std::string_view script) {
  size_t after_last = 0;
  for (const char sign : {'"', '\'', '`', '/'}) {
    for (size_t at = 0; (at = script.find(sign, after_last)) != std::string_view::npos;)
      after_last = at + 1;
  }
  if (text::has(script.substr(after_last), "dirname")) return script;
  if (after_last == 0) return {};
  const auto head = script.substr(0, script.find(";\n", after_last));
  return text::has(head, "=") ? script : script.substr(0, head.size() + 1);
}

void lex_code(Language language, std::string_view source, MentionWriter& out) {
  if (language == Language::JavaScript) {
    source = telling_part(source);
    lex_js_pragmas(source, out);
  }
  tokenize(language, source, [&](Tokens& tokens) {
    lex_imports(language, tokens, out);
    const FoundPaths found = find_paths(tokens);
    const auto line_of = [&](size_t token) { return out.line_at(tokens[token].text.data()); };
    for (const size_t token : found.commands) {
      const auto command = tokens[token].text;
      lex_started(tokens, token, out);
      if (text::has(command, " ../")) lex_command(command, Use::Code, line_of(token), out);
    }
    if (language == Language::JsConfig) return lex_js_config(tokens, found.paths, out);
    for (const auto& each : found.paths)
      add_path(each.spelled, each.is_doubtful ? Use::Tests : Use::Code, line_of(each.token), out);
    for (const size_t token : found.file_names)
      add_file_name(tokens[token].text, Use::Code, line_of(token), out);
    for (const auto& [name, folder] : found.folders) {
      const int line = line_of(folder.token);
      if (name.empty()) {
        add_path(folder.spelled, Use::Code, line, out);
      } else if (language == Language::Python && folder.spelled.kind == Kind::FilePath) {
        const auto written = std::string(name) + '\n' + path::join("", folder.spelled.text);
        out.add({Kind::FolderVariable, Use::Code, line, written});
      }
    }
  });
}

Language interpreter_of(std::string_view script) {
  const auto found = shebang::line_in(script);
  if (!found) return Language::None;
  const auto line = *found;
  if (text::has(line, "python") || text::has(line, "uv run")) return Language::Python;
  if (text::has(line, "ruby")) return Language::Ruby;
  for (const auto* runtime : {"node", "deno", "bun", "tsx"}) {
    if (text::has(line, runtime)) return Language::JavaScript;
  }
  return Language::Shell;
}

}  // namespace

std::string lex(Language language, std::string_view bytes) {
  if (language == Language::Shebang) language = interpreter_of(text::without_bom(bytes));
  if (language == Language::None) return "";
  if (language == Language::Settings && bytes.size() > kLargestSettingsFile) return "";
  std::string buffer;
  const auto source = formats::as_utf8(bytes, buffer);
  MentionWriter out(source);
  if (language == Language::Shell) {
    lex_shell_script(source, out);
  } else if (language == Language::Make) {
    lex_makefile(source, out);
  } else if (language == Language::Stylesheet) {
    lex_stylesheet(source, out);
  } else if (language == Language::Settings) {
    if (source.find('\0') == std::string_view::npos) lex_settings(source, out);
  } else if (is_program(language)) {
    lex_code(language, source, out);
  } else {
    try {
      lex_manifest(language, source, out);
    } catch (const Error&) {
      // Discovery reports the other manifests. Here, any string may be a path.
      if (language == Language::TsConfig) lex_code(Language::JavaScript, source, out);
    }
  }
  return std::move(out).finish();
}

std::string lex_command(std::string_view command, Use use, int line) {
  MentionWriter out;
  lex_command(command, use, line, out);
  return std::move(out).finish();
}

}  // namespace testwake::sources
