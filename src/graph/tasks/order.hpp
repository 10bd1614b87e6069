// Puts tasks in an order, whatever cycles they form.
#pragma once

#include <cstdint>
#include <vector>

#include "testwake/model/task.hpp"

namespace testwake::graph {

// In a cycle, the weakest links give way first.
enum class Firmness : std::uint8_t { Incidental, Imported, Declared, SameProject };

struct TaskArc {
  size_t earlier = 0;
  Firmness firmness = Firmness::Declared;
};

// `arcs` has a list for each task. Fills in Task::after, which then points only to earlier tasks.
// The tasks of a cycle run one at a time, and what follows any of them follows all.
std::vector<Task> in_order(std::vector<Task> tasks, const std::vector<std::vector<TaskArc>>& arcs);

}  // namespace testwake::graph
