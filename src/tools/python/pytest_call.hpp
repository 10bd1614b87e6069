// A command that starts pytest, taken apart.
#pragma once

#include "testwake/base/text.hpp"

namespace testwake::tools::python {

struct PytestCall {
  // Nothing for any other program.
  static std::optional<PytestCall> read(const Strings& words);

  // Variables and launchers, such as `uv run`, and last the word `pytest`.
  Strings program;
  // With their values.
  Strings options;
  // A word that follows an unknown option may be its value or a path. It is taken for a path.
  Strings paths;

  bool measures_coverage() const { return contains(program, "coverage"); }
};

// Whether these options name no path, and leave it to the usual settings what is collected.
bool collects_by_settings(const Strings& options);

// The words as a line that the shell reads back, in which leading assignments stay assignments.
std::string line_of(const Strings& words);

}  // namespace testwake::tools::python
