#include "testwake/schedule/builds.hpp"

#include <set>

namespace testwake::schedule {
namespace {

// By the edges that its projects have of their own. Where those form a cycle too there is no right
// order, and the projects that the search met last go first.
std::vector<size_t> in_building_order(const std::vector<Project>& projects,
                                      const std::vector<size_t>& cycle) {
  std::map<size_t, size_t> places;
  std::vector<size_t> starts;
  for (const size_t project : cycle) {
    places[project] = starts.size();
    starts.push_back(starts.size());
  }
  Adjacency own(cycle.size());
  for (const auto& [project, place] : places) {
    for (const auto& edge : projects[project].edges) {
      const auto needed = places.find(edge.project);
      if (needed != places.end() && !edge.test_only && !is_inherited(projects[project], edge))
        own[place].push_back(needed->second);
    }
  }
  std::vector<size_t> order;
  for (const auto& part : components(own, starts)) {
    for (auto place = part.rbegin(); place != part.rend(); ++place) order.push_back(cycle[*place]);
  }
  return order;
}

}  // namespace

bool is_built_by_root(const Project& project) {
  return project.build && project.build->folder != project.path;
}

// A dependency's dev dependencies are not built for it, which also keeps most cycles out.
BuildOrder::BuildOrder(const std::vector<Project>& projects, const std::vector<size_t>& tested)
    : projects_(projects), needs_(projects.size()), built_by_(projects.size()) {
  for (size_t at = 0; at < projects.size(); ++at) {
    for (const auto& edge : projects[at].edges) {
      if (!edge.test_only) needs_[at].push_back(edge.project);
    }
  }
  std::vector<size_t> starts;
  for (const size_t project : tested) {
    starts.push_back(project);
    for (const auto& edge : projects[project].edges) starts.push_back(edge.project);
  }
  const auto cycles = components(needs_, starts);
  for (const auto& cycle : cycles) add_root_builds(cycle);
  for (const auto& cycle : cycles) add_cycle(cycle);
}

size_t BuildOrder::add_step(std::optional<size_t> project, std::vector<size_t> after) {
  steps_.push_back({project, std::move(after)});
  return steps_.size() - 1;
}

void BuildOrder::add_root_builds(const std::vector<size_t>& cycle) {
  for (const size_t project : cycle) {
    if (!is_built_by_root(projects_[project])) continue;
    const RepoPath& folder = projects_[project].build->folder;
    if (!root_builds_.contains(folder)) root_builds_[folder] = add_step(project, {});
  }
}

void BuildOrder::add_cycle(std::vector<size_t> cycle) {
  std::vector<size_t> after;
  for (const size_t project : cycle) {
    const Project& own = projects_[project];
    // A root's build may also rewrite what a member's own build makes.
    for (const auto& [folder, step] : root_builds_) {
      if (own.build && (own.build->folder == folder || path::within(own.path, folder)))
        after.push_back(step);
    }
    for (const size_t needed : needs_[project]) {
      if (built_by_[needed]) after.push_back(*built_by_[needed]);
    }
  }
  sort_unique(after);
  if (cycle.size() > 1) cycle = in_building_order(projects_, cycle);
  for (const size_t project : cycle) {
    const Project& own = projects_[project];
    if (own.build && !is_built_by_root(own)) after = {add_step(project, after)};
  }
  if (after.empty()) return;
  const size_t done = after.size() == 1 ? after.front() : add_step(std::nullopt, after);
  for (const size_t project : cycle) built_by_[project] = done;
}

std::vector<size_t> BuildOrder::awaited_by(size_t project) const {
  std::vector<size_t> steps;
  if (built_by_[project]) steps.push_back(*built_by_[project]);
  for (const auto& edge : projects_[project].edges) {
    // A root's command that runs whole builds what it needs, as it does without testwake.
    if (is_left_to(projects_[edge.project], projects_[project])) continue;
    if (built_by_[edge.project]) steps.push_back(*built_by_[edge.project]);
  }
  return steps;
}

std::vector<size_t> BuildOrder::all_before(size_t project) const {
  std::vector<size_t> found;
  std::set<size_t> seen;
  for (auto pending = awaited_by(project); !pending.empty();) {
    const size_t step = pending.back();
    pending.pop_back();
    if (!seen.insert(step).second) continue;
    found.push_back(step);
    pending.insert(pending.end(), steps_[step].after.begin(), steps_[step].after.end());
  }
  return found;
}

}  // namespace testwake::schedule
