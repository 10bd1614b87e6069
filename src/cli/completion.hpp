// What may come next on a half-typed command line.
#pragma once

#include <string>
#include <vector>

#include "testwake/base/environment.hpp"
#include "testwake/base/text.hpp"

namespace testwake::cli {

struct Offer {
  struct Choice {
    std::string word;
    std::string summary;
  };

  // "keywords" have summaries, and "names" have none. The shell finds "files" and "folders" itself.
  std::string_view kind = "names";
  // The start of the last word that is no part of the value, as "--project=".
  std::string lead;
  // Not narrowed to what is typed, since each shell has its own way of matching.
  std::vector<Choice> choices;
};

// `words` follow the program's name, without their quotes. The last is the one being typed.
Offer offer_for(const Strings& words, const Environment& environment);

// `testwake __complete SHELL WORD...`, which the scripts in shells/ call. It prints the kind and
// then the choices, each ended by a NUL, and never complains.
int answer_shell(const Strings& words, const Environment& environment);

// The shells that there is a script for.
Strings shell_names();

}  // namespace testwake::cli
