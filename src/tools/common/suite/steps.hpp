// Reads a root's script or target as steps, as far as those reach the packages below it.
#pragma once

#include <functional>

#include "../../tool.hpp"
#include "step_source.hpp"

namespace testwake::tools {

// At most one of `fan_out` and `parts` is set. With neither, the line runs as it is.
struct Step {
  ScriptLine line;
  // The script or target that the line starts, if it does nothing else.
  std::string name;
  std::optional<RootScript::Step> fan_out;
  const StepSource* source = nullptr;
  // The packages that the line tests, each with its share.
  std::optional<RunParts> parts;

  bool reaches_members() const { return fan_out || parts; }
};

struct StepReader {
  const FileTree& tree;
  StepSources sources;
  // Gives a line's parts, or nothing. The first is asked before a line is expanded, and the second
  // if nothing else is known of it. Both may be null.
  std::function<std::optional<RunParts>(const ScriptLine&)> split;
  std::function<std::optional<RunParts>(const ScriptLine&)> assign;

  // A line is taken apart only where one of its steps reaches members. Nothing if the script is
  // more than a list of commands.
  std::optional<std::vector<Step>> read(const RepoPath& folder, const std::string& script) const;
};

}  // namespace testwake::tools
