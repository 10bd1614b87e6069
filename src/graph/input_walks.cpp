// The walks over an InputGraph, each linear in its size.
#include "testwake/graph/input_graph.hpp"

namespace testwake::graph {
namespace {

Reason extended(Reason reason, Step step) {
  if (step.kind == Step::Kind::DependsOn && reason.last_dependency.empty()) {
    reason.last_dependency = step.subject;
  }
  step.next = std::move(reason.steps);
  reason.steps = std::make_shared<const Step>(std::move(step));
  return reason;
}

std::vector<NodeId> inputs_of_each(const InputGraph& graph, const std::vector<size_t>& projects) {
  std::vector<NodeId> nodes;
  nodes.reserve(projects.size());
  for (const size_t project : projects) nodes.push_back(graph.inputs_of(project));
  return nodes;
}

}  // namespace

void InputGraph::add_seeds(const RepoPath& file, Lockfiles lockfiles,
                           std::vector<Seed>& seeds) const {
  std::vector<NodeId> groups;
  groups_of(file, lockfiles, groups);
  for (const NodeId group : groups) seeds.push_back({group, file});
}

bool InputGraph::hides(std::string_view file) const {
  if (!path::leaves_root(file) && !is_ignored(file)) return false;
  std::vector<NodeId> groups;
  groups_of(file, Lockfiles::Whole, groups);
  return groups.empty();
}

std::vector<Reason> InputGraph::reach(const std::vector<Seed>& seeds) const {
  std::vector<Reason> found(projects_.size());
  if (seeds.empty()) return found;
  std::vector<std::vector<std::pair<NodeId, const std::optional<Label>*>>> users(size());
  for (NodeId from = 0; from < size(); ++from) {
    for (size_t arc = 0; arc < arcs_[from].size(); ++arc) {
      users[arcs_[from][arc]].emplace_back(from, &labels_[from][arc]);
    }
  }
  std::vector<Reason> reasons(size());
  std::vector<NodeId> queue;
  const auto is_new = [&](NodeId node) { return reasons[node].kind == Reason::Kind::Unaffected; };
  for (const auto& seed : seeds) {
    if (!is_new(seed.node)) continue;
    const Reason changed{Reason::Kind::Changed, seed.file};
    const auto kind = group_kinds_[seed.node];
    reasons[seed.node] = kind ? extended(changed, {*kind}) : changed;
    queue.push_back(seed.node);
  }
  for (size_t next = 0; next < queue.size(); ++next) {
    const NodeId node = queue[next];
    for (const auto& [user, label] : users[node]) {
      if (!is_new(user)) continue;
      queue.push_back(user);
      reasons[user] = reasons[node];
      if (!*label) continue;
      const auto& [kind, subject, origin] = **label;
      reasons[user] = extended(std::move(reasons[user]), {kind, std::string(subject),
                                                          origin != nullptr ? *origin : Origin{}});
    }
  }
  for (size_t project = 0; project < found.size(); ++project) {
    found[project] = std::move(reasons[inputs_of(project)]);
  }
  return found;
}

InputGraph::Order InputGraph::order_for(const std::vector<size_t>& projects) const {
  return components(arcs_, inputs_of_each(*this, projects));
}

std::vector<bool> InputGraph::reached_from(const std::vector<size_t>& projects) const {
  return reachable(arcs_, inputs_of_each(*this, projects));
}

bool InputGraph::reaches(const std::vector<bool>& reached, std::string_view file,
                         Lockfiles lockfiles) const {
  std::vector<NodeId> groups;
  groups_of(file, lockfiles, groups);
  return std::any_of(groups.begin(), groups.end(), [&](NodeId group) { return reached[group]; });
}

std::vector<Digest> InputGraph::fold(const Order& order, const std::vector<Digest>& own) const {
  std::vector<Digest> folded(size());
  std::vector<Digest> parts;
  for (const auto& cycle : order) {
    parts.clear();
    for (const NodeId node : cycle) {
      if (!own[node].empty()) parts.push_back(own[node]);
      for (const NodeId target : arcs_[node]) {
        if (!folded[target].empty()) parts.push_back(folded[target]);
      }
    }
    if (parts.empty()) continue;
    sort_unique(parts);
    std::string joined;
    for (const auto& part : parts) joined += part.raw();
    const Digest digest = parts.size() == 1 ? parts.front() : Digest::of(joined);
    for (const NodeId node : cycle) folded[node] = digest;
  }
  return folded;
}

}  // namespace testwake::graph
