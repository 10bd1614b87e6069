#pragma once

#include <optional>

#include "testwake/base/text.hpp"

namespace testwake::tools {

// A shell line that starts one program and expands nothing, so its words can be rearranged.
struct LiteralCall {
  // Shell text: each `NAME=value` before the program, with a space after it.
  std::string variables;
  // From the program on.
  Strings words;

  static std::optional<LiteralCall> read(const std::string& line);
};

// The words as shell text, each with a space before it.
std::string as_arguments(const Strings& words);

}  // namespace testwake::tools
