// Test commands that a repository writes down, and that its suite does not run.
#pragma once

#include <vector>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools {

struct Gap {
  enum class Source : std::uint8_t { Ci, Script };

  Command command;
  Origin origin;
  Source source = Source::Script;
  // It holds values that only its CI system knows, and cannot be run as it stands.
  bool has_blanks = false;
};

struct Gaps {
  std::vector<Gap> commands;
  // For each CI file that cannot be read: "FILE:LINE: cause".
  Strings unreadable;
};

// From CI files, scripts, targets and Project::unrun. Each command is listed once.
Gaps find_gaps(const Workspace& workspace, const FileTree& tree);
bool starts_tests(const FileTree& tree, const Command& command);
// Whether the command comes down to known runners alone, so that what it runs can be told.
bool starts_only_known_runners(const FileTree& tree, const Command& command);

}  // namespace testwake::tools
