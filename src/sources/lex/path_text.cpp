#include "path_text.hpp"

#include <cctype>

#include "testwake/base/path.hpp"
#include "testwake/base/text.hpp"

namespace testwake::sources {
namespace {

constexpr size_t kLongestLiteral = 400;
constexpr char kHole = '\1';

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// The length of an interpolation or a format field at the start of `rest`, or 0.
size_t hole_length(std::string_view rest) {
  const auto through = [&](char closer) {
    return std::min(rest.find(closer), rest.size() - 1) + 1;
  };
  if (rest.starts_with("${") || rest.starts_with("#{") || rest[0] == '{') return through('}');
  if (rest.starts_with("$(") || rest.starts_with("\\(")) return through(')');
  if (rest.starts_with("%s") || rest.starts_with("%d") || rest.starts_with("%v")) return 2;
  if (rest[0] == '}') return 1;
  if (rest[0] != '$') return 0;
  return static_cast<size_t>(std::find_if_not(rest.begin() + 1, rest.end(), is_name_letter) -
                             rest.begin());
}

std::string with_holes_marked(std::string_view literal) {
  std::string marked;
  while (!literal.empty()) {
    const size_t hole = hole_length(literal);
    if (hole == 0) marked += literal.front();
    if (hole > 0 && !marked.ends_with(kHole)) marked += kHole;
    literal.remove_prefix(std::max<size_t>(hole, 1));
  }
  return marked;
}

bool has_file_extension(std::string_view name) {
  const auto extension = path::extension(name);
  return extension.size() >= 2 && extension.size() <= 6 &&
         std::islower(static_cast<unsigned char>(extension[1])) != 0;
}

// Such as LICENSE and .editorconfig.
bool is_bare_file_name(std::string_view name) {
  constexpr size_t kShortest = 4;
  if (name.size() < kShortest) return false;
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  return name.front() == '.' ? is_name_letter(name[1]) : std::ranges::all_of(name, is_capital);
}

// A workspace's members are linked into node_modules.
void add_installed(std::string_view written, Use use, int line, MentionWriter& out) {
  const auto inside = below_node_modules(written);
  if (inside.empty() || inside.starts_with('*')) return;
  const bool is_program = inside.starts_with(".bin/");
  out.add({is_program ? Kind::Program : Kind::JsImport, use, line,
           is_program ? path::name(inside) : inside});
}

}  // namespace

std::optional<SpelledPath> read_spelled_path(std::string_view literal) {
  if (literal.size() > kLongestLiteral || text::has(literal, "://")) return std::nullopt;
  for (const std::string_view prefix :
       {"cargo:", ":", "rerun-if-changed=", "rustc-link-search=", "native=", "file:"}) {
    if (literal.starts_with(prefix)) literal.remove_prefix(prefix.size());
  }
  SpelledPath spelled{Kind::Path, with_holes_marked(literal)};
  std::string& written = spelled.text;
  if (written.starts_with("<rootDir>")) written.replace(0, written.find('>') + 1, ".");
  if (written.starts_with("..\\")) std::replace(written.begin(), written.end(), '\\', '/');
  if (written.starts_with(std::string{kHole, '/'})) {
    spelled.kind = Kind::BasedPath;
    written.front() = '.';
  }
  const bool may_have_spaces = written.starts_with("../") || written.starts_with("./");
  if (written.find_first_of("\n\t\\\"'`<>|;:") != std::string::npos ||
      (!may_have_spaces && text::has(written, " "))) {
    return std::nullopt;
  }
  std::replace(written.begin(), written.end(), kHole, '*');
  return spelled;
}

bool only_climbs(std::string_view normal) {
  while (normal.starts_with("../")) normal.remove_prefix(3);
  return normal == "..";
}

void add_file_name(std::string_view written, Use use, int line, MentionWriter& out) {
  if (written.size() > kLongestLiteral) return;
  if (!text::has(written, "/") && !has_file_extension(written) && !is_bare_file_name(written))
    return;
  if (written.starts_with('/') || written.find_first_of("\n*:") != std::string_view::npos) return;
  if (text::has(written, " ") && !has_file_extension(written)) return;
  while (written.starts_with("./")) written.remove_prefix(2);
  out.add({Kind::FileName, use, line, written});
}

void add_path(const SpelledPath& spelled, Use use, int line, MentionWriter& out) {
  const std::string& written = spelled.text;
  const bool is_name = !spelled.joined && !text::has(written, "/") && !has_file_extension(written);
  if (is_name) return add_file_name(written, use, line, out);
  if (written.starts_with('/')) return;
  const std::string normal = path::join("", written);
  // A file's own folder may lie outside the project that uses the file.
  const bool may_leave = normal.starts_with("../") || spelled.kind == Kind::FilePath;
  if (normal.find_first_not_of("./*") == std::string::npos && !(may_leave && normal.ends_with('*')))
    return;
  add_installed(normal, use, line, out);
  // With its start unknown too, it would match files all over the project.
  const bool is_anchored = spelled.kind == Kind::FilePath || spelled.kind == Kind::ProjectPath ||
                           (spelled.kind == Kind::Path && written.starts_with("./"));
  if (!is_anchored && normal.find('*') < normal.find('/')) return;
  out.add({spelled.kind, use, line, normal});
}

}  // namespace testwake::sources
