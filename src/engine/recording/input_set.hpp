// The inputs of an action or of some projects, worked out when first asked for.
#pragma once

#include "testwake/engine/fingerprinter.hpp"

namespace testwake::engine {

class Inputs {
 public:
  Inputs(const Session& session, std::vector<size_t> projects)
      : graph_(session.graph), tree_(session.tree()), projects_(std::move(projects)) {}

  Inputs(const Session& session, const Action& action)
      : graph_(session.graph), tree_(session.tree()), start_(inputs_of(session, action)) {}

  // A folder goes with what is in it: as a file, a sibling's would be one of the folder above.
  bool have(const RepoPath& file) {
    if (reached_.empty())
      reached_ = start_ ? graph_.reached_from_node(*start_) : graph_.reached_from(projects_);
    return graph_.reaches(reached_, tree_.has_folder(file) ? path::any_file_in(file) : file,
                          graph::InputGraph::Lockfiles::Narrowed);
  }

 private:
  const graph::InputGraph& graph_;
  const FileTree& tree_;
  std::vector<size_t> projects_;
  std::optional<graph::NodeId> start_;
  std::vector<bool> reached_;
};

}  // namespace testwake::engine
