#include "order.hpp"

#include <map>
#include <numeric>
#include <utility>

#include "testwake/base/components.hpp"

namespace testwake::graph {
namespace {

using Arcs = std::vector<std::vector<TaskArc>>;

// The cycles among `tasks` by arcs of at least this firmness, each after those that it follows.
Adjacency cycles_among(const std::vector<size_t>& tasks, const Arcs& arcs, Firmness least) {
  std::map<size_t, size_t> places;
  for (const size_t task : tasks) places.emplace(task, places.size());
  Adjacency kept(tasks.size());
  for (const auto& [task, place] : places) {
    for (const auto& arc : arcs[task]) {
      const auto earlier = places.find(arc.earlier);
      if (earlier != places.end() && arc.firmness >= least) kept[place].push_back(earlier->second);
    }
  }
  std::vector<size_t> starts(tasks.size());
  std::iota(starts.begin(), starts.end(), 0);
  Adjacency cycles = components(kept, starts);
  for (auto& cycle : cycles) {
    for (size_t& member : cycle) member = tasks[member];
  }
  return cycles;
}

// Where even the firmest arcs form a cycle, the tasks that the search met last go first.
std::vector<size_t> untangled(std::vector<size_t> cycle, const Arcs& arcs, Firmness broken) {
  if (cycle.size() == 1) return cycle;
  std::vector<size_t> order;
  if (broken >= Firmness::Declared) std::ranges::reverse(cycle);
  if (broken == Firmness::SameProject) return cycle;
  const auto next = static_cast<Firmness>(static_cast<int>(broken) + 1);
  for (auto& part : cycles_among(cycle, arcs, next))
    std::ranges::copy(untangled(std::move(part), arcs, next), std::back_inserter(order));
  return order;
}

}  // namespace

std::vector<Task> in_order(std::vector<Task> tasks, const Arcs& arcs) {
  std::vector<size_t> all(tasks.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Task> ordered;
  // By task: the place of the last task of its cycle.
  std::vector<std::optional<size_t>> done_at(tasks.size());
  for (const auto& cycle : cycles_among(all, arcs, Firmness::Incidental)) {
    std::vector<size_t> after;
    for (const size_t task : cycle) {
      for (const auto& arc : arcs[task]) {
        if (const auto done = done_at[arc.earlier]) after.push_back(*done);
      }
    }
    sort_unique(after);
    for (const size_t task : untangled(cycle, arcs, Firmness::Incidental)) {
      ordered.push_back(std::move(tasks[task]));
      ordered.back().after = std::exchange(after, {ordered.size() - 1});
    }
    for (const size_t task : cycle) done_at[task] = ordered.size() - 1;
  }
  return ordered;
}

}  // namespace testwake::graph
