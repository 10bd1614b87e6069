#include "file_trails.hpp"

namespace testwake::engine {

FileTrails::FileTrails(const sources::FileGraph& graph, const std::vector<size_t>& ends)
    : graph_(graph), steps_(graph.nodes.size()) {
  std::vector<std::vector<std::pair<size_t, const sources::FileGraph::Arc*>>> users(steps_.size());
  for (size_t from = 0; from < steps_.size(); ++from) {
    for (const auto& arc : graph.nodes[from].arcs) users[arc.to].emplace_back(from, &arc);
  }
  std::vector<size_t> queue = ends;
  for (const size_t end : ends) steps_[end] = {.is_reached = true, .end = end};
  for (const bool takes_guesses : {false, true}) {
    for (size_t next = 0; next < queue.size(); ++next) {
      const Step& reached = steps_[queue[next]];
      for (const auto& [user, arc] : users[queue[next]]) {
        const bool is_guess = !arc->way->doubt.empty();
        if (steps_[user].is_reached || (is_guess && !takes_guesses)) continue;
        steps_[user] = {true, arc, reached.end, is_guess ? std::optional(user) : reached.guesser};
        queue.push_back(user);
      }
    }
  }
}

std::string FileTrails::doubt(size_t node) const {
  const auto guesser = steps_[node].guesser;
  if (!guesser) return "";
  const auto& arc = *steps_[*guesser].arc;
  return Origin{graph_.nodes[*guesser].file, arc.line}.describe() + ' ' +
         std::string(arc.way->doubt);
}

size_t FileTrails::add_hops(size_t node, std::vector<Related::Hop>& hops,
                            const std::function<Related::Hop(size_t)>& finish) {
  std::vector<size_t> fresh;
  for (size_t at = node; !steps_[at].hop; at = steps_[at].arc->to) {
    fresh.push_back(at);
    if (steps_[at].arc == nullptr) break;
  }
  for (; !fresh.empty(); fresh.pop_back()) {
    Step& step = steps_[fresh.back()];
    const RepoPath& file = graph_.nodes[fresh.back()].file;
    const auto next = step.arc == nullptr ? std::nullopt : steps_[step.arc->to].hop;
    // Groups, and a file's second node, are not shown.
    if (next && (file.empty() || file == hops[*next].place.file)) {
      step.hop = next;
      continue;
    }
    Related::Hop hop =
        next ? Related::Hop{{file, step.arc->line}, std::string(step.arc->way->how), next}
             : finish(fresh.back());
    hops.push_back(std::move(hop));
    step.hop = hops.size() - 1;
  }
  return *steps_[node].hop;
}

}  // namespace testwake::engine
