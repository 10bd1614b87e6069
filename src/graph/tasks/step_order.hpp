// Keeps the order of a root's steps, as far as one may need another.
#pragma once

#include "task_graph.hpp"

namespace testwake::graph {

// A step, and the tasks that it starts.
struct StartedStep {
  const RootScript::Step* step = nullptr;
  std::vector<size_t> tasks;
};

// By its name, such a task makes nothing that a later step reads. Any other is taken to.
bool only_checks(const std::string& name);

// For `testwake run`, whose steps go by their names.
void order_script_steps(TaskGraph& graph, const std::vector<StartedStep>& steps);
// For a suite, whose steps have roles.
void order_suite_steps(TaskGraph& graph, const std::vector<StartedStep>& steps);

}  // namespace testwake::graph
