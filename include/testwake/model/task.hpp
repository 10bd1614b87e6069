// What `testwake run NAME` does in one project.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testwake/model/command.hpp"

namespace testwake {

inline constexpr std::string_view kTestTask = "test";
inline constexpr std::string_view kBuildTask = "build";

struct Task {
  // An index into Workspace::projects.
  size_t project = 0;
  std::string name;
  // Nothing for a project's tests, and for a task that only passes on what it comes after.
  std::optional<Command> command;
  // Indexes of earlier tasks in the same list.
  std::vector<size_t> after;
  // Globs from the workspace root. Nothing unless the registry gives them.
  std::optional<Strings> outputs;
  bool cacheable = true;
  // The request stands for it, by its name or through a root's script or a group. Any other runs
  // only for the tasks that come after it.
  bool is_requested = false;
  // It is a step of a suite that may prepare anything for any project.
  bool prepares_all = false;
};

}  // namespace testwake
