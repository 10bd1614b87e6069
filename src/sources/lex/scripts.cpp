// Command lines, shell scripts and Makefiles.
#include <map>

#include "lexers.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::sources {
namespace {

using text::is_one_of;

bool names_folder(std::string_view before) {
  return is_one_of(before, {"cd", "pushd", "-C", "--prefix", "--cwd", "--dir", "--directory"});
}

bool names_member(std::string_view program, std::string_view before) {
  if (program == "cargo") return before == "-p" || before == "--package";
  if (program == "npm" && before == "-w") return true;
  return is_one_of(program, {"npm", "npx", "pnpm", "yarn", "bun", "turbo", "lerna", "uv"}) &&
         is_one_of(before, {"--filter", "-F", "--workspace", "workspace", "--scope", "--package"});
}

bool leaves_out(std::string_view before) {
  return before.starts_with("--ignore") || before.starts_with("--exclude") ||
         before == "--deselect" || before == "--testPathIgnorePatterns";
}

// A substitution that starts a path becomes a variable, so that the path stays one word.
std::string without_substitutions(std::string_view line) {
  if (!text::has(line, "$(") && !text::has(line, "`")) return std::string(line);
  static const Pattern substitution(R"re((?:\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`)("?/))re");
  static const Pattern make_variable(R"(\$\((\w+)\))");
  return substitution.replace(make_variable.replace(std::string(line), "${\\1}"), "${X}\\1");
}

class CommandReader {
 public:
  explicit CommandReader(MentionWriter& out) : out_(out) {}

  // A `cd` lasts for the reader's later lines.
  void read(std::string_view line, Use use, int number) {
    use_ = use;
    line_ = number;
    note_variable(line);
    for (const auto& words : shell::commands(without_substitutions(line))) read_command(words);
  }

  void leave_folder() { folder_.clear(); }

 private:
  // Such as `ROOT=$(cd "$(dirname "$0")/../.." && pwd)`.
  void note_variable(std::string_view line) {
    if (!text::has(line, "..") || !text::has(line, "=")) return;
    static const Pattern climb(
        R"re(^\s*(?:\w+ +)?(\w+)\s*[:?]?=((?:[^.]*[/ "'])?)((?:\.\./)*\.\.)/?(?:["') ]|$))re");
    if (const auto match = climb.first(line)) {
      variables_[std::string((*match)[1])] = {
          (*match)[2].ends_with('/') ? Kind::FilePath : Kind::Path, std::string((*match)[3])};
    }
  }

  void add_from_variable(std::string_view word, const SpelledPath& rest) {
    const auto start = word.substr(0, word.find_first_of("}/"));
    const auto name = start.substr(std::min(start.find_first_not_of("${"), start.size()));
    if (const auto known = variables_.find(name); known != variables_.end())
      add_path({known->second.kind, known->second.text + '/' + rest.text}, use_, line_, out_);
  }

  void read_command(const Strings& words) {
    const Strings command = shell::without_prefixes(words);
    const auto program = command.empty() ? "" : path::name(command.front());
    lex_started(words, use_, line_, out_);
    std::string_view before;
    for (std::string_view word : words) {
      if (const size_t equals = word.find('='); equals < word.find('/')) {
        before = word.substr(0, equals);
        word.remove_prefix(equals + 1);
      }
      if (names_member(program, before)) {
        add_member(word);
      } else if (!leaves_out(before)) {
        read_word(word, before);
      }
      before = word;
    }
    if (!command.empty() && is_one_of(command.front(), {"make", "${MAKE}"})) add("Makefile", true);
  }

  void read_word(std::string_view word, std::string_view before) {
    if (is_one_of(path::name(word), {"vitest", "jest"})) out_.add({Kind::Runner, use_, 0, word});
    if (word.starts_with("-I") || word.starts_with("-L")) word.remove_prefix(2);
    if (word.starts_with('-') || text::has(word, "://")) return;
    // Go's way to say "and all below".
    if (word.ends_with("/...")) word.remove_suffix(3);
    for (const auto part : text::split(word, ':')) add(part, names_folder(before));
    if (names_folder(before)) enter(word);
  }

  void enter(std::string_view folder) {
    constexpr size_t kLongestFolder = 256;
    const auto spelled = read_spelled_path(folder);
    const bool is_known = spelled && !text::has(spelled->text, "*") &&
                          !spelled->text.starts_with('/') && folder_.size() < kLongestFolder;
    if (!is_known || spelled->kind != Kind::Path) folder_.clear();
    if (is_known && folder_.empty()) folder_kind_ = spelled->kind;
    if (is_known) folder_ = path::join(folder_, spelled->text);
  }

  // Whether a `cd` still holds is not known, so the path counts with and without it.
  void add(std::string_view word, bool is_path) {
    auto spelled = read_spelled_path(word);
    if (!spelled || spelled->text.starts_with('/')) return;
    spelled->joined = is_path;
    add_path(*spelled, use_, line_, out_);
    if (spelled->kind == Kind::BasedPath) add_from_variable(word, *spelled);
    // Nothing says that a path of which no part is known is relative.
    if (spelled->text.find_first_not_of("./*") == std::string::npos && word.starts_with('$'))
      return;
    if (folder_.empty() || (!is_path && word.find_first_of("./") == std::string_view::npos)) return;
    const bool is_vague = spelled->text.starts_with('*');
    add_path({is_vague ? folder_kind_ : Kind::Path, folder_ + '/' + spelled->text}, use_, line_,
             out_);
  }

  void add_member(std::string_view selector) {
    if (selector.starts_with('!')) return;
    std::string name = text::replace_all(selector, "...", "");
    std::erase_if(name,
                  [](char letter) { return letter == '^' || letter == '{' || letter == '}'; });
    add(name, false);
    out_.add({Kind::Member, use_, line_, name});
  }

  MentionWriter& out_;
  Use use_ = Use::Settings;
  int line_ = 0;
  std::string folder_;
  Kind folder_kind_ = Kind::Path;
  // Those that hold a folder above.
  std::map<std::string, SpelledPath, std::less<>> variables_;
};

// Lines with their continuations, each with the number of its first.
template <typename Visit>
void for_each_logical_line(std::string_view script, const Visit& visit) {
  std::string joined;
  int number = 0;
  int first = 1;
  for (const auto line : text::lines(script)) {
    ++number;
    joined += line;
    if (line.ends_with('\\') && !text::trim(line).starts_with('#')) {
      joined.back() = ' ';
      continue;
    }
    visit(joined, first);
    joined.clear();
    first = number + 1;
  }
  visit(joined, first);
}

bool feeds_no_build(std::string_view target) {
  static const Pattern name(
      R"(^(?:\w+[-_])?(?:tests?|check|lint|format|fmt|cover|coverage|bench|benchmark|clean))"
      R"((?:[-_]\w+)*$)");
  return name.found_in(text::trim(target));
}

}  // namespace

void lex_command(std::string_view command, Use use, int line, MentionWriter& out) {
  CommandReader(out).read(command, use, line);
}

void lex_shell_script(std::string_view script, MentionWriter& out) {
  CommandReader reader(out);
  for_each_logical_line(
      script, [&](std::string_view line, int number) { reader.read(line, Use::Settings, number); });
}

void lex_makefile(std::string_view makefile, MentionWriter& out) {
  Use use = Use::Settings;
  CommandReader reader(out);
  for_each_logical_line(makefile, [&](std::string_view line, int number) {
    const auto content = text::trim(line);
    if (content.empty() || content.starts_with('#')) return;
    if (!line.starts_with('\t')) {
      const size_t colon = line.find(':');
      const bool is_rule = colon < line.find('=') && !line.substr(colon).starts_with(":=");
      use = is_rule && feeds_no_build(line.substr(0, colon)) ? Use::Tests : Use::Settings;
    }
    const size_t start = std::min(content.find_first_not_of("@-+"), content.size());
    reader.leave_folder();
    reader.read(content.substr(start), use, number);
  });
}

}  // namespace testwake::sources
