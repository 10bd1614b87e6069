// A shell line in a folder, alone or as a part of a batch.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testwake/base/path.hpp"
#include "testwake/base/text.hpp"

namespace testwake {

// Where a fact was written.
struct Origin {
  RepoPath file;
  // 0 if unknown.
  int line = 0;

  // "file" or "file:line".
  std::string describe() const;
};

// One invocation that tests several projects.
struct Batch {
  // Whose output this is, for telling which members failed, as src/runners names it; else empty.
  std::string runner;
  RepoPath folder;
  // A shell line in which `{members}` stands for the members' words.
  std::string line;
  std::string separator = " ";
  // The repository's own command, where `line` was made to pass with no test to run. Else empty.
  std::string whole_line;
  // The runner may be set to stop at a failure, and its report would not show that.
  bool may_stop_early = false;

  std::string line_for(const Strings& members) const;
  bool operator==(const Batch&) const = default;
};

struct Membership {
  Batch run;
  // Shell text that asks the run for this member, such as `-p core`.
  std::string words;
  // What the runner calls this member in its output. For one that names files: its folder.
  std::string label;
};

struct Command {
  std::string line;
  RepoPath folder;
  // The run that can replace this command when several of its members need testing.
  std::optional<Membership> membership;
};

// Unless one with the same line and folder is there.
void add_command(std::vector<Command>& commands, const Command& command);

// The commands as one shell line to run in `folder`.
std::string one_line(const std::vector<Command>& commands, std::string_view folder);

}  // namespace testwake
