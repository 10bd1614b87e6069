// The walks over an InputGraph, each linear in its size.
#include "testwake/graph/input_graph.hpp"
#include "testwake/model/registry.hpp"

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

std::vector<Digest> folded_along(const Adjacency& arcs, const InputGraph::Order& order,
                                 const std::vector<Digest>& own) {
  std::vector<Digest> folded(arcs.size());
  std::vector<Digest> parts;
  for (const auto& cycle : order) {
    parts.clear();
    for (const NodeId node : cycle) {
      if (!own[node].empty()) parts.push_back(own[node]);
      for (const NodeId target : arcs[node]) {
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

InputGraph::Users InputGraph::users_by_node() const {
  Users users(size());
  for (NodeId from = 0; from < size(); ++from) {
    for (size_t arc = 0; arc < arcs_[from].size(); ++arc) {
      users[arcs_[from][arc]].emplace_back(from, &labels_[from][arc]);
    }
  }
  return users;
}

std::vector<Reason> InputGraph::reach(const std::vector<Seed>& seeds) const {
  std::vector<Reason> found(projects_.size());
  if (seeds.empty()) return found;
  const Users users = users_by_node();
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
      reasons[user] = *label ? extended(reasons[node], (*label)->step()) : reasons[node];
    }
  }
  for (size_t project = 0; project < found.size(); ++project) {
    found[project] = std::move(reasons[inputs_of(project)]);
  }
  return found;
}

void InputGraph::add_spread(const std::vector<Seed>& seeds, const Workspace& today,
                            Spread& spread) const {
  constexpr size_t kUnreached = SIZE_MAX;
  const bool is_earlier = &today != &workspace_;
  std::vector<size_t> places(size(), kUnreached);
  std::vector<NodeId> pending;
  const auto place_of = [&](NodeId node) {
    if (places[node] != kUnreached) return places[node];
    pending.push_back(node);
    spread.nodes.push_back({.entry = group_kinds_[node], .is_earlier = is_earlier});
    return places[node] = spread.nodes.size() - 1;
  };
  for (const auto& seed : seeds) spread.starts[seed.file].push_back(place_of(seed.node));
  const Users users = users_by_node();
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    for (const auto& [user, label] : users[node]) {
      Spread::Arc arc{place_of(user), *label ? std::optional((*label)->step()) : std::nullopt};
      spread.nodes[places[node]].arcs.push_back(std::move(arc));
    }
  }
  for (size_t at = 0; at < today.projects.size(); ++at) {
    for (const size_t own : is_earlier ? index_.at(today.projects[at].path) : std::span(&at, 1)) {
      const size_t place = places[inputs_of(own)];
      if (place != kUnreached) spread.nodes[place].selects.push_back(at);
    }
  }
}

InputGraph::Order InputGraph::order_for(const std::vector<size_t>& projects) const {
  std::vector<NodeId> starts = inputs_of_each(*this, projects);
  for (const size_t project : projects) starts.push_back(declared_by_hand(project));
  return components(arcs_, starts);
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
  return folded_along(arcs_, order, own);
}

// What the registry declares by hand may stand for something that no trace shows.
std::vector<Digest> InputGraph::fold_without_built(const std::vector<NodeId>& starts,
                                                   const std::vector<bool>& is_built,
                                                   const std::vector<Digest>& own) const {
  std::vector<bool> is_cut(size());
  for (size_t at = 0; at < projects_.size(); ++at)
    is_cut[exports_of(at)] = is_cut[inputs_of(at)] = is_built[at];
  Adjacency arcs(size());
  for (NodeId from = 0; from < size(); ++from) {
    for (size_t arc = 0; arc < arcs_[from].size(); ++arc) {
      const auto& label = labels_[from][arc];
      const bool is_inferred =
          label && label->kind == Step::Kind::DependsOn && label->origin->file != kRegistryFile;
      if (!is_inferred || !is_cut[arcs_[from][arc]]) arcs[from].push_back(arcs_[from][arc]);
    }
  }
  return folded_along(arcs, components(arcs, starts), own);
}

}  // namespace testwake::graph
