#include "forwarding.hpp"

#include <fmt/format.h>

#include "../../tool.hpp"
#include "../discovery/manifest.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/tools/test_commands.hpp"

namespace testwake::tools {
namespace {

bool uses_parameters(std::string_view script) {
  static const Pattern parameter(R"(\$\{?[@*1]|\bgetopts\b|\bfor \w+\s*(?:;|\n)\s*do\b)");
  return parameter.found_in(script);
}

std::optional<Forwarding> through_shell(const Call& call) {
  static const Pattern inline_option(R"(^-[a-z]*c$)");
  const Strings& words = call.words;
  const bool is_shell = text::is_one_of(call.program(), {"sh", "bash", "dash", "zsh"});
  if (is_shell && words.size() > 2 && inline_option.found_in(words[1])) {
    if (uses_parameters(words[2]) && words.size() > 3) return std::nullopt;
    const std::string start = fmt::format("{} {} ", shell::quote(words[0]), words[1]);
    return Forwarding{
        .script = words[2],
        .folder = call.folder,
        .substitute = [start](const std::string& script) { return start + shell::quote(script); },
        .kept_words = words.size() - 3};
  }
  if (path::extension(words[0]) != ".sh") return std::nullopt;
  const std::string script = call.text_of({words[0]});
  // A script that starts no known runner is a test itself.
  if (uses_parameters(script) || !starts_test_runner(script)) return std::nullopt;
  return Forwarding{.obstacle = "the script does not pass on \"$@\""};
}

}  // namespace

std::string Call::text_of(std::initializer_list<std::string_view> names) const {
  std::string all;
  for (const auto name : names) {
    if (const FileEntry* file = tree.find(path::join(folder, name)))
      all.append(read_source(tree, *file).value_or("")).push_back('\n');
  }
  return all;
}

Strings unchanged_words(Strings words) { return words; }

std::function<Strings(Strings)> after_dashes(const Call& call) {
  if (contains(call.words, "--")) return unchanged_words;
  return [](Strings words) {
    words.insert(words.begin(), "--");
    return words;
  };
}

bool are_assignments(const Strings& words) {
  static const Pattern assignment(R"(^[A-Za-z_]\w*=)");
  return std::ranges::all_of(words, [](const auto& word) { return assignment.found_in(word); });
}

std::string in_a_shell(const std::string& script) {
  return fmt::format("sh -c {} sh", shell::quote(script));
}

Strings texts_of(const std::vector<shell::Word>& command) {
  Strings words;
  words.reserve(command.size());
  for (const auto& word : command) words.push_back(word.text);
  return words;
}

std::vector<RepoPath> folders_of_commands(std::string_view script,
                                          const std::vector<std::vector<shell::Word>>& commands,
                                          const RepoPath& start) {
  std::vector<RepoPath> folders;
  folders.reserve(commands.size());
  // The last is the current one, and the others are those of the shells around it.
  std::vector<RepoPath> shells{start};
  size_t last_end = 0;
  for (const auto& command : commands) {
    for (const char letter : script.substr(last_end, command.front().begin - last_end)) {
      if (letter == '(') shells.push_back(RepoPath(shells.back()));
      if (letter == ')' && shells.size() > 1) shells.pop_back();
    }
    last_end = command.back().end;
    folders.push_back(shells.back());
    const Strings words = shell::without_prefixes(texts_of(command));
    const bool moves = words.size() == 2 && text::is_one_of(words[0], {"cd", "pushd"});
    if (moves) shells.back() = path::join(shells.back(), words[1]);
    if (words == Strings{"popd"} || (moves && (words[1] == "-" || words[1].starts_with('/'))))
      shells.back() = start;
  }
  return folders;
}

std::optional<Forwarding> forwarding_of(const Call& call) {
  if (auto found = through_shell(call)) return found;
  for (const Tool& tool : all_tools()) {
    if (tool.launching.forwarding == nullptr) continue;
    if (auto found = tool.launching.forwarding(call)) return found;
  }
  return std::nullopt;
}

}  // namespace testwake::tools
