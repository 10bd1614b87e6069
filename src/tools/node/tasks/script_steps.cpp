#include "script_steps.hpp"

#include "../scripts.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::node {
namespace {

struct Piece {
  std::string line;
  // It is one simple command, with nothing for the shell to expand but globs.
  bool is_plain = true;
};

// Nothing for a script with groups, `;`, `||` or `&`, whose parts depend on each other.
std::optional<std::vector<Piece>> split_at_ands(std::string_view script) {
  std::vector<Piece> pieces(1);
  char quote = 0;
  for (size_t at = 0; at < script.size(); ++at) {
    const char letter = script[at];
    const auto rest = script.substr(at);
    Piece& piece = pieces.back();
    if (quote == 0 && rest.starts_with("&&")) {
      pieces.emplace_back();
      ++at;
      continue;
    }
    piece.line += letter;
    if (letter == '\\' && quote != '\'' && at + 1 < script.size()) {
      piece.line += script[++at];
    } else if (letter == quote) {
      quote = 0;
    } else if (quote != '\'' && (letter == '`' || rest.starts_with("$("))) {
      return std::nullopt;
    } else if (quote != '\'' && letter == '$') {
      if (rest.starts_with("$npm_") || rest.starts_with("${npm_")) return std::nullopt;
      piece.is_plain = false;
    } else if (quote == 0) {
      const bool redirects = letter == '&' && at > 0 && script[at - 1] == '>';
      if (rest.starts_with("||") || (text::has(";&()#\n", {&letter, 1}) && !redirects))
        return std::nullopt;
      if (text::has("|<>", {&letter, 1})) piece.is_plain = false;
      if (letter == '\'' || letter == '"') quote = letter;
    }
  }
  return quote == 0 ? std::optional(pieces) : std::nullopt;
}

// What it does to the shell would not reach a step that runs apart.
bool changes_the_shell(const Strings& words) {
  return shell::without_prefixes(words).empty() ||
         text::is_one_of(words[0], {"cd", "pushd", "export", "unset", "set", "source", ".", "eval",
                                    "exec", "exit", "umask", "ulimit", "alias", "trap", "{"});
}

bool reaches_members(const std::string& command) {
  // A launcher such as dotenv may stand before the program.
  static const Pattern wrapped(
      R"(\s(?:turbo|nx|lerna) (?:run|run-many|affected)\b|\s-- (?:turbo|nx) )");
  return is_delegation(command) || starts_testwake(command) || wrapped.found_in(command);
}

class StepReader {
 public:
  StepReader(const FileTree& tree, const Member& root)
      : tree_(tree), root_(root), scripts_(root.manifest["scripts"]) {}

  bool read(const std::string& name) {
    constexpr size_t kMostScripts = 100;
    // Scripts that call each other in a ring end here.
    if (++scripts_read_ > kMostScripts) return false;
    for (const auto& part : with_hooks(tree_, root_, name)) {
      const auto pieces = split_at_ands(scripts_[part].text());
      if (!pieces) return false;
      for (const auto& piece : *pieces) {
        if (!read_piece(piece)) return false;
      }
    }
    return true;
  }

  std::vector<ScriptStep> steps;

 private:
  // The root's scripts that the command does nothing but run.
  Strings only_calls(const Strings& words) const {
    const Strings called = called_scripts(scripts_, words);
    if (is_manager(words[0])) {
      const bool is_bare = called.size() == 1 && words.back() == called[0] &&
                           std::all_of(words.begin() + 1, words.end() - 1, [](const auto& word) {
                             return text::is_one_of(word, {"run", "run-script", "-s", "--silent"});
                           });
      return is_bare ? called : Strings();
    }
    const bool are_all_scripts =
        std::all_of(words.begin() + 1, words.end(), [&](const std::string& word) {
          return scripts_.has(word) ||
                 text::is_one_of(word, {"-s", "-p", "--serial", "--parallel"});
        });
    return are_all_scripts && words[0] != "concurrently" ? called : Strings();
  }

  bool read_piece(const Piece& piece) {
    const auto commands = shell::commands(piece.line);
    if (commands.empty() || changes_the_shell(commands[0])) return false;
    ScriptStep step{std::string(text::trim(piece.line))};
    if (piece.is_plain) step.fan_out = read_fan_out(commands[0]);
    const Strings called = piece.is_plain && !step.fan_out ? only_calls(commands[0]) : Strings();
    if (std::ranges::none_of(called,
                             [&](const auto& each) { return hands_work_on(tree_, root_, each); })) {
      steps.push_back(std::move(step));
      return true;
    }
    return std::ranges::all_of(called, [&](const std::string& each) {
      if (hands_work_on(tree_, root_, each)) return read(each);
      steps.push_back({run_line(root_.installation, each)});
      return true;
    });
  }

  const FileTree& tree_;
  const Member& root_;
  const Node& scripts_;
  size_t scripts_read_ = 0;
};

}  // namespace

Strings with_hooks(const FileTree& tree, const Member& member, const std::string& name) {
  const bool has_hooks = !is_modern_yarn(tree, member.installation);
  Strings names;
  for (const auto& each : {"pre" + name, name, "post" + name}) {
    if (member.manifest["scripts"].has(each) && (has_hooks || each == name)) names.push_back(each);
  }
  return names;
}

bool hands_work_on(const FileTree& tree, const Member& root, const std::string& name) {
  const Node& scripts = root.manifest["scripts"];
  if (!scripts.has(name)) return false;
  const Strings names = with_hooks(tree, root, name);
  return std::ranges::any_of(commands_of(scripts, names), reaches_members);
}

std::optional<std::vector<ScriptStep>> script_steps(const FileTree& tree, const Member& root,
                                                    const std::string& name) {
  StepReader reader(tree, root);
  return reader.read(name) ? std::optional(std::move(reader.steps)) : std::nullopt;
}

}  // namespace testwake::tools::node
