// A root's script as a sequence of steps.
#pragma once

#include "fan_out.hpp"

namespace testwake::tools::node {

struct ScriptStep {
  // As it is written.
  std::string line;
  std::optional<FanOut> fan_out;
};

// Whether the script, with those that run before and after it, hands work on to members.
bool hands_work_on(const FileTree& tree, const Member& root, const std::string& name);

// The steps that `&&` joins, through each script that leads to members. Nothing if running them
// apart might not do the same.
std::optional<std::vector<ScriptStep>> script_steps(const FileTree& tree, const Member& root,
                                                    const std::string& name);

// The script and its `pre` and `post` scripts, in the order that the package manager runs them.
Strings with_hooks(const FileTree& tree, const Member& member, const std::string& name);

}  // namespace testwake::tools::node
