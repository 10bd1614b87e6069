#include "script_line.hpp"

#include "step_source.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools {
namespace {

struct Piece {
  std::string text;
  bool is_plain = true;
  // It stands in parentheses, which `text` leaves out.
  bool is_group = false;
};

// Nothing for a script with `;`, `||`, `&` or a substitution, whose parts depend on each other.
std::optional<std::vector<Piece>> split_at_ands(std::string_view script) {
  std::vector<Piece> pieces(1);
  char quote = 0;
  size_t depth = 0;
  for (size_t at = 0; at < script.size(); ++at) {
    const char letter = script[at];
    const auto rest = script.substr(at);
    Piece& piece = pieces.back();
    if (quote == 0 && depth == 0 && rest.starts_with("&&")) {
      pieces.emplace_back();
      ++at;
      continue;
    }
    if (quote == 0 && depth == 0 && piece.is_group) {
      if (letter != ' ') return std::nullopt;
      continue;
    }
    if (quote == 0 && letter == '(' && depth++ == 0) {
      if (!text::trim(piece.text).empty()) return std::nullopt;
      piece.is_group = true;
      continue;
    }
    if (quote == 0 && letter == ')' && depth > 0 && --depth == 0) continue;
    piece.text += letter;
    if (letter == '\\' && quote != '\'' && at + 1 < script.size()) {
      piece.text += script[++at];
    } else if (letter == quote) {
      quote = 0;
    } else if (quote != '\'' && (letter == '`' || rest.starts_with("$("))) {
      return std::nullopt;
    } else if (quote != '\'' && letter == '$') {
      // A package manager sets these, and a shell the others.
      static const Pattern special(R"(^\$\{?(?:npm_|INIT_CWD|PROJECT_CWD|OLDPWD|[^A-Za-z_{]))");
      if (special.found_in(rest.substr(0, 16))) return std::nullopt;
      piece.is_plain = false;
    } else if (quote == 0) {
      const bool redirects = letter == '&' && at > 0 && script[at - 1] == '>';
      if (depth == 0 &&
          (rest.starts_with("||") || (text::has(";&)#\n", {&letter, 1}) && !redirects)))
        return std::nullopt;
      if (text::has("|<>", {&letter, 1})) piece.is_plain = false;
      if (letter == '\'' || letter == '"') quote = letter;
    }
  }
  return quote == 0 && depth == 0 ? std::optional(pieces) : std::nullopt;
}

// Moves the assignments at the start of the line's text to its variables.
void take_assignments(ScriptLine& line) {
  static const Pattern assignment(
      R"re(^(?:(?:cross-env|env) +)?([A-Za-z_]\w*=(?:[^\s'"\\]|'[^']*'|"[^"\\]*")*)(?:\s+|$))re");
  while (const auto match = assignment.first(line.text)) {
    line.variables.emplace_back((*match)[1]);
    line.text.erase(0, (*match)[0].size());
  }
}

// What it does to the shell would not reach a step that runs apart.
bool changes_the_shell(const Strings& words) {
  return shell::without_prefixes(words).empty() ||
         text::is_one_of(words[0],
                         {"cd", "pushd", "popd", "export", "unset", "set", "source", ".", "eval",
                          "exec", "exit", "umask", "ulimit", "alias", "trap", "{"});
}

// False unless the piece is a `cd` or an `export` whose effect is certain.
bool apply_to_shell(const FileTree& tree, const Piece& piece, const Strings& words,
                    ScriptLine& state) {
  if (!piece.is_plain || words.size() < 2) return false;
  if (words[0] == "cd" && words.size() == 2) {
    const auto folder = tree.resolve(state.folder, words[1]);
    if (!folder || path::leaves_root(*folder) || !tree.has_folder(*folder)) return false;
    state.folder = *folder;
    return true;
  }
  if (words[0] != "export") return false;
  state.text = text::trim(text::trim(piece.text).substr(words[0].size()));
  take_assignments(state);
  return state.text.empty();
}

bool add_lines(const FileTree& tree, std::string_view script, ScriptLine state, size_t depth,
               ScriptLines& lines) {
  constexpr size_t kDeepestGroup = 8;
  const auto pieces = depth > kDeepestGroup ? std::nullopt : split_at_ands(script);
  if (!pieces) return false;
  for (const auto& piece : *pieces) {
    if (piece.is_group) {
      if (!add_lines(tree, piece.text, state, depth + 1, lines)) return false;
      continue;
    }
    const auto commands = shell::commands(piece.text);
    if (commands.empty()) return false;
    if (changes_the_shell(commands[0])) {
      if (!apply_to_shell(tree, piece, commands[0], state)) return false;
      continue;
    }
    ScriptLine& line = lines.emplace_back(state);
    line.text = text::trim(piece.text);
    line.words.clear();
    if (!piece.is_plain) continue;
    take_assignments(line);
    line.words = shell::commands(line.text).front();
  }
  return true;
}

}  // namespace

Command ScriptLine::bare_command() const {
  if (variables.empty()) return {text, folder};
  const std::string assignments = text::join(variables, " ");
  return {words.empty() ? "export " + assignments + " && " + text : assignments + ' ' + text,
          folder};
}

Command ScriptLine::command() const {
  return host != nullptr ? host->command_of(*this) : bare_command();
}

std::optional<ScriptLines> lines_of(const FileTree& tree, std::string_view script,
                                    const ScriptLine& around) {
  ScriptLines lines;
  return add_lines(tree, script, around, 0, lines) ? std::optional(lines) : std::nullopt;
}

}  // namespace testwake::tools
