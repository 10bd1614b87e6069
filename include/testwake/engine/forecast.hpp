// What a save affects, by the graph of the last plan, before there is time to make the next.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/changes.hpp"

namespace testwake::engine {

// It shares nothing with the session that a run could be using at the same time.
class Forecast {
 public:
  explicit Forecast(const Session& session);

  // After a run, which may have learned of more.
  void load_reads();
  // The names of the projects with tests that the changes reach, also by recorded reads.
  Strings affected_by(const std::vector<Change>& changes) const;
  // The same by the graph alone.
  Strings dependents_of(const std::vector<Change>& changes) const;

 private:
  Strings reached(const std::vector<Change>& changes,
                  const std::vector<std::optional<RepoPath>>& readers) const;

  FileTree tree_;
  std::shared_ptr<const Workspace> workspace_;
  graph::InputGraph graph_;
  std::string cache_folder_;
  // By project.
  std::vector<std::vector<SeenRead>> reads_;
};

}  // namespace testwake::engine
