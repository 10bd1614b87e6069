// What a program that starts other commands does with arguments that are added to it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "testwake/base/shell.hpp"
#include "testwake/model/command.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

// A simple command, from the word that may name such a program.
struct Call {
  const FileTree& tree;
  RepoPath folder;
  Strings words;
  // What the user wants to reach the runner.
  const Strings& arguments;

  std::string_view program() const { return path::name(words.front()); }
  // The text of each of these files that its folder has, joined.
  std::string text_of(std::initializer_list<std::string_view> names) const;
};

struct Forwarding {
  // The shell text that it runs, and where. Empty if that is not known.
  std::string script;
  RepoPath folder;
  // The words to add to the call so that these reach the end of `script` or, without a script, the
  // runner. Null if none do.
  std::function<Strings(Strings)> pass;
  // A command that runs an edited script as the program would. Null if there is none.
  std::function<std::string(const std::string&)> substitute;
  // How many of the call's last words stay after the substitute, as the script's "$@".
  size_t kept_words = 0;
  // Why the arguments may not get through, as in "its recipe is not one plain command".
  std::string obstacle;
  // The program may take the arguments as its own, and would still run the tests.
  bool may_keep = true;
  // All that it seems to run, where `script` is not known or not all of it.
  std::vector<Command> outline;
};

// Values for Forwarding::pass.
Strings unchanged_words(Strings words);
std::function<Strings(Strings)> after_dashes(const Call& call);
// Such as `NAME=value`.
bool are_assignments(const Strings& words);
// A command that runs the script, with any further words as its "$@".
std::string in_a_shell(const std::string& script);

Strings texts_of(const std::vector<shell::Word>& command);
// Where each of a script's commands runs, as far as `cd` with a plain path shows.
std::vector<RepoPath> folders_of_commands(std::string_view script,
                                          const std::vector<std::vector<shell::Word>>& commands,
                                          const RepoPath& start);

// That of the shell, or else of the first tool that knows the program.
std::optional<Forwarding> forwarding_of(const Call& call);

}  // namespace testwake::tools
