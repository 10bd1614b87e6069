#include "details.hpp"

#include "../lex/lex.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/encoding.hpp"

namespace testwake::sources {
namespace {

// Keeps details apart from the scan of the same blob.
constexpr std::uint8_t kDetailsBit = 0x80;

void add_detail(Kind kind, std::string_view text, const Token& place, MentionWriter& out) {
  out.add({kind, Use::Code, out.line_at(place.text.data()), text});
}

void lex_python_details(const Tokens& tokens, MentionWriter& out) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (!token.is_word()) continue;
    if (token.is("TestCase") && tokens[at + 1].is(')')) {
      add_detail(Kind::DeclaresTests, token.text, token, out);
    }
    if (!tokens[at + 1].is('(') || tokens[at - 1].is("def") ||
        !text::is_one_of(token.text, {"import_module", "__import__", "run_module",
                                      "spec_from_file_location", "walk_packages"})) {
      continue;
    }
    const Token& name = tokens[at + 2];
    const size_t hole = name.text.find_first_of("{%");
    const bool is_whole = hole == std::string_view::npos && !tokens[at + 3].is('+');
    const auto start = name.text.substr(0, hole);
    if (!name.is_string() || start.starts_with('.') || token.text.starts_with("spec") ||
        (!is_whole && !text::has(start, "."))) {
      add_detail(Kind::Computed, token.text, token, out);
    } else if (!is_whole) {
      const auto package = start.substr(0, start.rfind('.'));
      add_detail(Kind::PartlyComputed, text::replace_all(package, ".", "/"), token, out);
    }
  }
}

void lex_rust_details(const Tokens& tokens, MentionWriter& out) {
  // The inline modules that are open, each with the depth of braces outside it.
  std::vector<std::pair<std::string, int>> open;
  constexpr size_t kDeepestModule = 32;
  int depth = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.is('{')) ++depth;
    if (token.is('}')) --depth;
    if (token.is('}') && !open.empty() && open.back().second == depth) open.pop_back();
    if (token.is("mod") && tokens[at + 1].is_word()) {
      std::string name = path::join(open.empty() ? "" : open.back().first, tokens[at + 1].text);
      if (tokens[at + 2].is(';')) add_detail(Kind::RustModule, name, token, out);
      if (tokens[at + 2].is('{') && open.size() < kDeepestModule && name.size() < kLongestMention) {
        open.emplace_back(std::move(name), depth);
      }
    }
    if (!token.is('#') || !tokens[at + 1].is('[')) continue;
    size_t last = at + 2;
    while (tokens[last + 1].is(':') && tokens[last + 2].is(':')) last += 3;
    // A macro may write the tests of a `#[cfg(test)] mod tests {`.
    const bool opens_tests = tokens[last].is("cfg") && tokens[last + 2].is("test") &&
                             tokens[last + 5].is("mod") && tokens[last + 7].is('{');
    if (opens_tests || (tokens[last].is_word() && text::has(tokens[last].text, "test"))) {
      add_detail(Kind::DeclaresTests, "test", token, out);
    }
  }
}

void lex_stylesheet_details(std::string_view source, MentionWriter& out) {
  static const Pattern import(
      R"((?:@(?:import|use|forward)\s+['"]|\bfrom\s+['"]|url\(\s*['"]?)([^'"()\s]+))");
  for (const auto& match : import.all(source)) {
    const int line = out.line_at(match[1].data());
    const std::string written(match[1]);
    const auto partial = path::join(path::parent(written), '_' + std::string(path::name(written)));
    for (const auto& each : {written, "./" + written, "./" + partial}) {
      out.add({Kind::MaybeImport, Use::Code, line, each});
    }
  }
}

std::string lex_details(Language language, std::string_view bytes) {
  // package.json may hold Jest's configuration.
  if (language == Language::PackageJson) language = Language::JsConfig;
  std::string buffer;
  const auto source = formats::as_utf8(bytes, buffer);
  MentionWriter out(source);
  if (language == Language::Stylesheet) {
    lex_stylesheet_details(source, out);
  } else {
    tokenize(language, source, [&](const Tokens& tokens) {
      if (language == Language::Python) return lex_python_details(tokens, out);
      if (language == Language::Rust) return lex_rust_details(tokens, out);
      lex_js_details(language, tokens, out);
    });
  }
  return std::move(out).finish();
}

bool has_details(Language language) {
  return is_js_syntax(language) || language == Language::Python || language == Language::Rust ||
         language == Language::PackageJson || language == Language::Stylesheet;
}

}  // namespace

Strings scan_details(const ScannedTree& sources, ScanCache& cache) {
  const auto files = sources.tree().files();
  const auto key_of = [&](size_t at) {
    return static_cast<std::uint8_t>(static_cast<std::uint8_t>(sources.language(files[at])) |
                                     kDetailsBit);
  };
  Strings details(files.size());
  std::vector<size_t> unknown;
  for (size_t at = 0; at < files.size(); ++at) {
    if (!has_details(sources.language(files[at]))) continue;
    if (const auto known = cache.find(files[at].id, key_of(at))) {
      details[at] = *known;
    } else {
      unknown.push_back(at);
    }
  }
  std::vector<Scan> scans(unknown.size());
  parallel_for(unknown.size(), [&](size_t each) {
    const FileEntry& file = files[unknown[each]];
    scans[each] = scan_file(sources.tree(), file, sources.language(file), lex_details);
  });
  for (size_t each = 0; each < unknown.size(); ++each) {
    const size_t at = unknown[each];
    details[at] = std::move(scans[each].mentions);
    if (scans[each].matches_id) cache.add(files[at].id, key_of(at), details[at]);
  }
  cache.save();
  return details;
}

}  // namespace testwake::sources
