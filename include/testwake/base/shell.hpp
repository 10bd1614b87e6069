// Writing and reading `sh` command lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testwake/base/text.hpp"

namespace testwake::shell {

// One word that the shell reads back as exactly `text`.
std::string quote(std::string_view text);

// The simple commands of a line or script, each as unquoted words, without comments and
// redirections. Nothing is expanded.
std::vector<Strings> commands(std::string_view script);

struct Word {
  // Unquoted.
  std::string text;
  // Where it is written.
  size_t begin = 0;
  size_t end = 0;
};
// The same commands, with each word's place in the script.
std::vector<std::vector<Word>> located_commands(std::string_view script);

// The line with more words in its last command, before any closing `;`, `)` or comment.
std::string with_words(std::string_view line, const Strings& words);

// A simple command without leading keywords, assignments and wrappers such as `env` and `exec`.
Strings without_prefixes(Strings command);

}  // namespace testwake::shell
