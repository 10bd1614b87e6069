// One thing that a run may do for a project: its tests, its build or another task.
#pragma once

#include "testwake/model/workspace.hpp"

namespace testwake {

// What an action's records are kept under.
struct ActionId {
  // That of the project's tests.
  ActionId(const Project& own) : project(own.name), path(own.path) {}
  ActionId(const Project& own, std::string_view name)
      : project(own.name), path(own.path), task(name) {}

  std::string project;
  RepoPath path;
  std::string task{kTestTask};
};

struct Action {
  // An index into Workspace::projects.
  size_t project = 0;
  std::string task;
  // Without any, it only passes on what it comes after.
  std::vector<Command> commands;
  // Its producers: the actions that make its inputs, as the repository declares or suggests them.
  std::vector<size_t> after;
  // The action that has taken over its command, where several had the same.
  std::optional<size_t> same_as;
  // Globs for what it makes, where the registry gives them.
  std::optional<Strings> outputs;
  bool cacheable = true;
  // It was asked for, and is not only another's producer.
  bool is_goal = false;
  // It has a goal's place, but the request leaves this project out, as a root script's filter does.
  bool is_left_out = false;
  // It is a workspace root's build, which serves other members too.
  bool builds_members = false;
  // It is a build that nothing in the repository asks for.
  bool is_guessed = false;
  // As in Project and in Task.
  bool is_doubted = false;
  bool prepares_all = false;

  bool is_test() const { return task == kTestTask; }
  bool is_build() const { return task == kBuildTask; }
};

}  // namespace testwake
