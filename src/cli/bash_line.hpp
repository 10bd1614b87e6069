// bash gives a completion function quoted words cut at `=`, `:` and `@`, and inserts its answer as
// it is. A script could undo that only with `eval`, so it is done here.
#pragma once

#include <string>
#include <string_view>

#include "testwake/base/text.hpp"

namespace testwake::cli {

struct BashLine {
  // Without quotes, and with nothing expanded. The last is empty after a space.
  Strings words{""};
  // The quote that is still open at the end, or 0.
  char quote = 0;
};

BashLine read_bash_line(std::string_view line);

// What readline must insert after the open `quote`, if there is one, for bash to read `word`.
std::string for_readline(std::string_view word, char quote);

}  // namespace testwake::cli
