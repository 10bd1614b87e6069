// Commands that start a task in the members of a workspace, such as `turbo run lint`.
#pragma once

#include <optional>
#include <string>

#include "../members.hpp"

namespace testwake::tools::node {

struct FanOut {
  // "turbo", "nx", "lerna", "testwake", or a package manager.
  std::string program;
  Strings names;
  // In the program's own syntax. A leading `!` excludes.
  Strings filters;
  bool in_dependency_order = false;
  // The root counts among the members.
  bool takes_root = false;
  // For each member's script.
  Strings arguments;
  // A member without the script fails the command.
  bool needs_script = false;
  bool is_serial = false;
};

// Nothing unless every word is understood.
std::optional<FanOut> read_fan_out(Strings words);

// The members that the filters of any program but Nx take. Nothing if one is not understood.
std::optional<std::vector<RepoPath>> filter_members(const FanOut& fan_out, const Members& members,
                                                    const RepoPath& root);

// Whether the root's members depend on each other in a ring.
bool has_cycle(const Members& members, const RepoPath& root);

}  // namespace testwake::tools::node
