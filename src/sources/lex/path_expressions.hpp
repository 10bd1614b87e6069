// Finds path literals, and works out the expressions that join them, such as
// `Path(__file__).parents[1] / "web"` and `filepath.Join("..", "web")`.
#pragma once

#include "path_text.hpp"
#include "tokens.hpp"

namespace testwake::sources {

struct FoundPath {
  SpelledPath spelled;
  // The place of its first string among the tokens.
  size_t token = 0;
  // Such as `return "../" + name`, which is as likely a part of a URL.
  bool is_doubtful = false;
};

struct FoundPaths {
  std::vector<FoundPath> paths;
  // Folders above the start, each with "/*" for what may be joined to it out of sight. One with a
  // name is in that variable, and this file itself joins only known paths to it.
  std::vector<std::pair<std::string_view, FoundPath>> folders;
  // Strings that read as no plain path, and may still be a file's, such as "routes/$id.tsx".
  std::vector<size_t> file_names;
  // The strings that are handed to a shell.
  std::vector<size_t> commands;
};

FoundPaths find_paths(const Tokens& tokens);

}  // namespace testwake::sources
