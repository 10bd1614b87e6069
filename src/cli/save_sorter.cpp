#include "save_sorter.hpp"

#include "testwake/base/pattern.hpp"
#include "testwake/git/followed_tree.hpp"

namespace testwake::cli {
namespace {

// A user may well save during two runs in a row.
constexpr unsigned kSuspectStreak = 3;
// What a formatter or a generator rewrites has to be tested, and is the same the second time.
constexpr unsigned kRewrittenStreak = 2;

// Tests may choose new names each time, so a file that comes or goes counts for its folder.
RepoPath lasting_place_of(const RepoPath& file, const FileTree& before, const FileTree& after) {
  if (before.has_file(file) && after.has_file(file)) return file;
  std::string_view folder = path::parent(file);
  while (!before.has_folder(folder) || !after.has_folder(folder)) folder = path::parent(folder);
  return RepoPath(folder);
}

}  // namespace

bool is_editors_own(std::string_view name) {
  static const Pattern own(
      R"((?s)^(?:\..*\.sw[a-px]|4913|.*~|\.#.*|#.*#|.*___jb_(?:tmp|old)___)$)");
  return own.found_in(name);
}

SaveSorter::Sorted SaveSorter::sort(const std::set<RepoPath>& changed, const FileTree& before,
                                    const FileTree& after, const Outcome& outcome) {
  Sorted sorted;
  auto earlier_streaks = std::exchange(streaks_, {});
  for (const auto& file : changed) {
    const bool is_listed = before.has_file(file) || after.has_file(file);
    if (!is_listed && !git::is_settings_file(file)) continue;
    const bool is_written = outcome.has_written(file);
    if (is_written && !before.has_file(file)) made_by_tests_.insert(file);
    if (is_written && made_by_tests_.contains(file)) {
      not_saves_.insert(file);
      continue;
    }
    const RepoPath place = lasting_place_of(file, before, after);
    const unsigned streak = outcome.was_all_traced && !is_written ? 0 : earlier_streaks[place] + 1;
    streaks_[place] = std::max(streaks_[place], streak);
    const bool is_suspect = streak >= (is_written ? kRewrittenStreak : kSuspectStreak);
    (is_suspect ? sorted.suspects : sorted.saves).push_back(file);
    if (is_suspect || is_written) {
      not_saves_.insert(file);
    } else {
      not_saves_.erase(file);
    }
  }
  return sorted;
}

}  // namespace testwake::cli
