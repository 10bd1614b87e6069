#include "save_sorter.hpp"

namespace testwake::cli {
namespace {

// A user may well save during two runs in a row.
constexpr unsigned kSuspectStreak = 3;

// Tests may choose new names each time, so a file that comes or goes counts for its folder.
RepoPath lasting_place_of(const RepoPath& file, const FileTree& before, const FileTree& after) {
  if (before.has_file(file) && after.has_file(file)) return file;
  std::string_view folder = path::parent(file);
  while (!before.has_folder(folder) || !after.has_folder(folder)) folder = path::parent(folder);
  return RepoPath(folder);
}

}  // namespace

SaveSorter::Sorted SaveSorter::sort(const std::set<RepoPath>& changed, const FileTree& before,
                                    const FileTree& after, const Outcome& outcome) {
  Sorted sorted;
  auto earlier_streaks = std::exchange(streaks_, {});
  for (const auto& file : changed) {
    const bool came_and_went =
        !before.has_file(file) && !after.has_file(file) && !path::name(file).starts_with(".env");
    if (came_and_went) continue;
    if (outcome.has_written(file)) {
      not_saves_.insert(file);
      continue;
    }
    const RepoPath place = lasting_place_of(file, before, after);
    const unsigned streak = outcome.was_all_watched ? 0 : earlier_streaks[place] + 1;
    streaks_[place] = streak;
    if (streak < kSuspectStreak) {
      not_saves_.erase(file);
      sorted.saves.push_back(file);
    } else {
      not_saves_.insert(file);
      sorted.suspects.push_back(file);
    }
  }
  return sorted;
}

}  // namespace testwake::cli
