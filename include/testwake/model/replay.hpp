// What past commits would have selected.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "testwake/base/text.hpp"

namespace testwake {

struct ReplayedCommit {
  std::string id;
  std::string subject;
  // Only projects with a test command count.
  size_t tested = 0;
  Strings selected;
  // Of the test time on record; nothing if there is none.
  std::optional<double> time_share;
  // The changed file that reached the most projects.
  std::string cause;

  bool is_full_run() const { return tested > 0 && selected.size() == tested; }
  double project_share() const;
};

struct CauseGroup {
  // A file, or a glob for several in one folder of the root.
  std::string place;
  size_t commits = 0;
  bool is_input = false;
};

struct Replay {
  // Newest first.
  std::vector<ReplayedCommit> commits;

  size_t full_runs() const;
  double mean_project_share() const;
  std::optional<double> mean_time_share() const;
  // Each cause of full runs with its count, the commonest first.
  std::vector<std::pair<std::string, size_t>> causes() const;
  // The same, with the files of each top folder as one. Those that are `is_input` stay apart.
  std::vector<CauseGroup> causes_by_folder(
      const std::function<bool(const std::string&)>& is_input) const;
};

}  // namespace testwake
