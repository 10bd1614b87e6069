// A work tree that is kept up to date from the system's events, by reading only the folders that
// they name.
#pragma once

#include <set>

#include "testwake/base/folder_events.hpp"
#include "testwake/git/work_tree.hpp"
#include "testwake/model/changes.hpp"

namespace testwake::git {

// The registry and `.env*` files, which count even where git ignores them.
bool is_settings_file(std::string_view file);

// Its functions throw Error.
class FollowedTree {
 public:
  // `open` is asked again for every full scan, since a repository remembers its index.
  explicit FollowedTree(std::function<Checkout()> open);

  const WorkTree& work() const { return work_; }
  // Readable while there are events. It may be another after refresh().
  int descriptor() const { return events_.descriptor(); }
  // Whether any of the new events may matter.
  bool take_events();
  // Has the next refresh() scan everything.
  void doubt_events() { has_lost_events_ = true; }
  // What has changed in bytes, type or presence since the last time, with the settings that git
  // ignores. Sorted.
  std::vector<Change> refresh();
  // The same at once, from the few files that the events name. Nothing if they name more.
  std::optional<std::vector<Change>> glance() const;

 private:
  bool note(const FolderEvents::Event& event);
  void read_dirty_folders();
  void follow_new_folders();
  // True if they are others than before.
  bool follow_rule_files();

  std::function<Checkout()> open_;
  WorkTree work_;
  // As of the last refresh() that did not throw.
  FileTree reported_;
  FolderEvents events_;
  // These three are from the top, or absolute outside it.
  std::set<std::string> rule_files_;
  // Followed only for those files.
  std::set<std::string, std::less<>> rule_folders_;
  std::set<std::string, std::less<>> dirty_;
  std::set<RepoPath> ignored_settings_;
  std::set<RepoPath> named_files_;
  bool needs_scan_ = false;
  bool has_lost_events_ = false;
  bool may_have_new_folders_ = false;
};

}  // namespace testwake::git
