// The commands that a script or a recipe runs one after another.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testwake/model/command.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

class StepSource;

struct ScriptLine {
  RepoPath folder;
  // Shell text, without the assignments before a plain command.
  std::string text;
  // Each as shell text, as in `CI=1`.
  Strings variables;
  // Those of a plain command: one with no pipe or redirection, and nothing to expand but globs.
  Strings words;
  // The tool that gives the line its surroundings, as a package manager does; null if none does.
  const StepSource* host = nullptr;
  // The folder and the name of the host's script.
  RepoPath home;
  std::string script;

  // With its variables, and without what the host adds.
  Command bare_command() const;
  Command command() const;
};

using ScriptLines = std::vector<ScriptLine>;

// The commands that `&&` joins, each with the folder and the variables that it would have. `around`
// gives those of the script. Nothing if running them apart might not do the same.
std::optional<ScriptLines> lines_of(const FileTree& tree, std::string_view script,
                                    const ScriptLine& around);

}  // namespace testwake::tools
