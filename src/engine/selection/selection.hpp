#pragma once

#include <vector>

#include "change_finding.hpp"

namespace testwake::engine {

// A workspace at one moment.
struct Graphed {
  const FileTree& tree;
  const Workspace& workspace;
  const graph::InputGraph& graph;
  // If set, it is told of the seeds of each walk from changes.
  std::function<void(const std::vector<graph::InputGraph::Seed>&)> on_walk;
};

// Whether the graph may have been another before these changes.
bool may_change_graph(const FileTree& today, const std::vector<Change>& changes);

// With nothing to compare it with, a manifest may have changed any member's joint resolution.
void add_feature_seeds(const Graphed& today, const RepoPath& file,
                       std::vector<graph::InputGraph::Seed>& seeds);

// For each of today's projects, how the changes reach it through today's graph or the earlier one.
// Without an earlier graph, lockfiles count as any other file.
std::vector<Reason> affected(const Graphed& today, const Graphed* earlier,
                             const std::vector<Change>& changes);

// The policy's word on a project, from its reason among those above.
bool is_affected(const Reason& reason, bool read_changed, bool demanded);

// Only `selected` and `reason` are filled in. Changes that no project can see are dropped.
std::vector<Decision> select(const Session& session, FoundChanges& found);

}  // namespace testwake::engine
