// Walks backward over the graph of files.
#pragma once

#include "testwake/model/related.hpp"
#include "testwake/sources/file_graph.hpp"

namespace testwake::engine {

// For each node, a shortest way to one of some ends. A way without a guess is preferred.
class FileTrails {
 public:
  FileTrails(const sources::FileGraph& graph, const std::vector<size_t>& ends);

  bool leads_there(size_t node) const { return steps_[node].is_reached; }
  size_t end_of(size_t node) const { return steps_[node].end; }
  // A guess on the way, as a sentence; else empty.
  std::string doubt(size_t node) const;
  // Adds the hops that earlier calls have not, and returns the first. `finish` makes the last.
  size_t add_hops(size_t node, std::vector<Related::Hop>& hops,
                  const std::function<Related::Hop(size_t)>& finish);

 private:
  struct Step {
    bool is_reached = false;
    const sources::FileGraph::Arc* arc = nullptr;
    size_t end = 0;
    // The node whose arc is a guess.
    std::optional<size_t> guesser;
    std::optional<size_t> hop;
  };

  const sources::FileGraph& graph_;
  std::vector<Step> steps_;
};

}  // namespace testwake::engine
