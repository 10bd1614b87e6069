#include "testwake/model/replay.hpp"

#include <map>

#include "testwake/base/path.hpp"

namespace testwake {

double ReplayedCommit::project_share() const {
  return tested == 0 ? 0 : static_cast<double>(selected.size()) / static_cast<double>(tested);
}

size_t Replay::full_runs() const {
  return std::count_if(commits.begin(), commits.end(),
                       [](const ReplayedCommit& each) { return each.is_full_run(); });
}

double Replay::mean_project_share() const {
  double sum = 0;
  for (const auto& commit : commits) sum += commit.project_share();
  return commits.empty() ? 0 : sum / static_cast<double>(commits.size());
}

std::optional<double> Replay::mean_time_share() const {
  double sum = 0;
  double timed = 0;
  for (const auto& commit : commits) {
    sum += commit.time_share.value_or(0);
    timed += commit.time_share ? 1 : 0;
  }
  return timed > 0 ? std::optional(sum / timed) : std::nullopt;
}

std::vector<std::pair<std::string, size_t>> Replay::causes() const {
  std::map<std::string, size_t> counts;
  for (const auto& commit : commits) {
    if (commit.is_full_run()) ++counts[commit.cause];
  }
  std::vector<std::pair<std::string, size_t>> ranked(counts.begin(), counts.end());
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& left, const auto& right) { return left.second > right.second; });
  return ranked;
}

std::vector<CauseGroup> Replay::causes_by_folder(
    const std::function<bool(const std::string&)>& is_input) const {
  const auto all = causes();
  const auto top_of = [](const std::string& file) { return file.substr(0, file.find('/')); };
  std::vector<CauseGroup> groups;
  std::map<std::string, size_t> by_folder;
  for (const auto& [file, count] : all) {
    const bool stays_apart = is_input(file);
    const size_t place = stays_apart
                             ? groups.size()
                             : by_folder.try_emplace(top_of(file), groups.size()).first->second;
    if (place == groups.size()) {
      groups.push_back({file, count, stays_apart});
      continue;
    }
    // The nearest folder that holds them all, so that the glob can go into `ignore` as it is.
    CauseGroup& group = groups[place];
    auto folder = path::parent(group.place);
    while (!path::within(file, folder)) folder = path::parent(folder);
    group.place = path::join(folder, "**");
    group.commits += count;
  }
  std::ranges::stable_sort(groups, std::greater(), &CauseGroup::commits);
  return groups;
}

}  // namespace testwake
