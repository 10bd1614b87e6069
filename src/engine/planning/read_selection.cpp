#include "read_selection.hpp"

#include <fmt/format.h>

#include "../lookup/read_states.hpp"
#include "../lookup/search_states.hpp"
#include "../lookup/shared_reads.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::engine {

using Kind = Read::Kind;

// The changed file that shows in each kind of read of each path.
class ChangedReads {
 public:
  // Of a file named by --files, it is `unknown` whether it is new.
  ChangedReads(const FileTree& tree, const std::vector<Change>& changes, bool unknown) {
    for (const auto& change : changes) {
      if (trace::is_toolchain_file(path::name(change.path))) may_install_ = true;
      if (unknown || change.kind != Change::Kind::Modified) came_or_went_.push_back(change.path);
      causes_.emplace(Read{change.path, Kind::Tree}, change.path);
      for (const auto folder : path::ancestors(change.path))
        causes_.emplace(Read{RepoPath(folder), Kind::Tree}, change.path);
    }
    std::map<std::string_view, size_t> added_below;
    for (const auto& change : changes) {
      const FileEntry* entry = tree.find(change.path);
      if (entry == nullptr || (!unknown && change.kind == Change::Kind::Modified)) continue;
      for (const auto folder : path::ancestors(change.path)) ++added_below[folder];
    }
    std::map<std::string_view, bool> toggled;
    const auto came_or_went = [&](std::string_view folder) {
      const auto [known, is_new] = toggled.try_emplace(folder);
      if (is_new) known->second = tree.under(folder).size() == added_below[folder];
      return known->second;
    };
    for (const auto& change : changes) {
      causes_.emplace(Read{change.path, Kind::Content}, change.path);
      const FileEntry* entry = tree.find(change.path);
      // Presence also tells a symlink's target and whether a file can be run.
      if (!unknown && change.kind == Change::Kind::Modified && entry != nullptr) {
        if (change.changes_kind || entry->kind == FileKind::Symlink) {
          causes_.emplace(Read{change.path, Kind::Presence}, change.path);
        }
        continue;
      }
      std::string_view place = change.path;
      do {
        for (const Kind kind : {Kind::Content, Kind::Presence})
          causes_.emplace(Read{RepoPath(place), kind}, change.path);
        place = path::parent(place);
        for (const Kind kind : {Kind::Names, Kind::ListedNames})
          causes_.emplace(Read{RepoPath(place), kind}, change.path);
      } while (!place.empty() && came_or_went(place));
    }
  }

  const RepoPath* cause_of(const Read& read) const {
    if (read.kind == Kind::Search) {
      const Search search(read);
      const auto found = std::ranges::find_if(
          came_or_went_, [&](const RepoPath& file) { return search.could_find(file); });
      return found == came_or_went_.end() ? nullptr : &*found;
    }
    // The repository's top lies above a workspace that is only a part of it.
    const bool is_all = read.kind == Kind::Tree && path::name(read.path) == "..";
    const auto found = causes_.find(is_all ? Read{"", Kind::Tree} : read);
    return found == causes_.end() ? nullptr : &found->second;
  }

  // Whether the change may be why other packages are installed.
  bool may_install() const { return may_install_; }

 private:
  bool may_install_ = false;
  Strings came_or_went_;
  std::map<Read, RepoPath> causes_;
};

namespace {

std::string describe(const Read& read, const RepoPath& file, const Action& action) {
  const std::string who = action.is_test() ? "its tests were" : "its " + action.task + " was";
  if (read.kind == Kind::Content)
    return fmt::format("{} changed, and {} seen to read it", file, who);
  if (read.kind == Kind::Search)
    return fmt::format("{} came or went, and its runner looks for such files", file);
  if (read.kind == Kind::Tree)
    return fmt::format("{} changed, and {} seen to depend on all that is in {}", file, who,
                       path::display(read.path));
  return fmt::format("{} changed, and {} seen to {} {}", file, who,
                     read.kind == Kind::Presence ? "look for" : "list", path::display(read.path));
}

bool is_ignored(const FileTree& tree, const Read& read) {
  return read.is_in_repository() && read.kind != Kind::Tree && !tree.has_file(read.path) &&
         !tree.has_folder(read.path) &&
         (tree.is_git_ignored(read.path) || tree.is_git_ignored(path::any_file_in(read.path)));
}

// git cannot say whether a file that it ignores has changed. And what a test reads may follow from
// what it has read, which may have changed in the base.
std::string doubt_about(const FileTree& tree, ReadStates& states, const Project& project,
                        const Action& action, std::vector<SeenRead> seen, bool may_install) {
  // A new system library is nothing that a change has caused, but a new package may be.
  std::erase_if(seen, [&](const SeenRead& each) {
    return each.age > kOldestRead || (each.read.kind == Kind::OutsideFiles && !may_install);
  });
  const auto now = states.again(project, seen);
  // In a batch, most such reads are another member's.
  const bool runs_alone = !action.commands.front().membership;
  for (size_t at = 0; at < seen.size(); ++at) {
    const auto& [read, state, age] = seen[at];
    const bool differs = now[at] != state;
    if (differs && age == 0 &&
        (read.is_list() || read.kind == Kind::Git || read.kind == Kind::Meaning))
      return fmt::format("its tests read {}, and have not passed on what is there now",
                         states.cause_of_change(seen[at]));
    // Its last pass on this file may have been on another branch. `.env` files have their own rule.
    const bool may_be_untried = action.cacheable && read.kind == Kind::Content &&
                                !now[at].empty() && !path::name(read.path).starts_with(".env");
    if ((differs || may_be_untried) && is_ignored(tree, read))
      return fmt::format(
          "its tests use {}, which git ignores, and have not passed on what is here now",
          read.path);
    // A folder's names include those that git ignores.
    if (differs && read.kind == Kind::Names)
      return fmt::format("{}, which its tests list, has changed",
                         read.path.empty() ? "the root folder" : read.path);
    if (age > 0 || read.kind == Kind::ListedNames) continue;
    if (differs || (runs_alone && read.kind == Kind::Content && tree.has_file(read.path)))
      return "its tests read files outside its inputs, and have not passed on what is here now";
  }
  return "";
}

}  // namespace

ReadJudge::ReadJudge(const Session& session, Fingerprinter& fingerprinter,
                     const std::vector<Change>& changes)
    : session_(session), changes_(changes), states_(session, fingerprinter) {}

ReadFinding ReadJudge::of(const Action& action, const std::vector<SeenRead>& own) {
  const Project& project = session_.workspace->projects[action.project];
  const auto reads =
      changes_.empty() ? own : with_shared_reads(session_, {project, action.task}, own);
  if (reads.empty()) return {};
  const bool files_are_named = !session_.request.files.empty();
  if (!changed_)
    changed_ = std::make_shared<ChangedReads>(session_.tree(), changes_, files_are_named);
  ReadFinding found;
  for (const auto& seen : reads) {
    const RepoPath* file = changed_->cause_of(seen.read);
    if (file == nullptr) continue;
    if (seen.age > kOldestRead && !files_are_named) {
      found.doubt =
          "its tests once read a file that has changed, and have not passed as they are now";
    } else if (found.file.empty() || !session_.graph.holder_of(*file)) {
      // One that no project holds concerns the most.
      found.file = *file;
      found.changed = describe(seen.read, *file, action);
      if (!action.builds_members) break;
    }
  }
  if (!found.changed.empty() || !found.doubt.empty() || files_are_named) return found;
  found.doubt =
      doubt_about(session_.tree(), states_, project, action, own, changed_->may_install());
  // Only the shared cache knows which installed files its tests read.
  const auto is_list = [](const SeenRead& seen) { return seen.read.is_list(); };
  if (found.doubt.empty() && changed_->may_install() && std::ranges::any_of(reads, is_list) &&
      std::ranges::none_of(own, is_list))
    found.doubt = "a manifest or lockfile changed, and its tests may read what that installs";
  return found;
}

std::vector<std::vector<SeenRead>> local_trigger_reads(const std::string& cache_folder,
                                                       const Workspace& workspace) {
  const cache::LocalCache cache(cache_folder, {});
  std::vector<std::vector<SeenRead>> reads;
  reads.reserve(workspace.projects.size());
  for (const auto& project : workspace.projects) reads.push_back(cache.trigger_reads(project));
  return reads;
}

std::vector<std::optional<RepoPath>> readers_of(const std::vector<Change>& changes,
                                                const FileTree& tree,
                                                const std::vector<std::vector<SeenRead>>& reads) {
  std::optional<ChangedReads> changed;
  std::vector<std::optional<RepoPath>> files(reads.size());
  for (size_t at = 0; at < files.size(); ++at) {
    for (const auto& seen : reads[at]) {
      if (!changed) changed.emplace(tree, changes, false);
      if (const RepoPath* file = changed->cause_of(seen.read)) files[at] = *file;
    }
  }
  return files;
}

std::vector<SeenRead> updated_trigger_reads(const Session& session, std::vector<SeenRead> made,
                                            std::vector<SeenRead> earlier, RunEnding ending) {
  // The base's tests may still make a read that a long-lived branch's do not, so only room ends it.
  constexpr size_t kMostEarlierReads = 2000;
  const auto by_read = [](const SeenRead& one, const SeenRead& other) {
    return one.read < other.read;
  };
  // A list stands for all that one run read, so only those of the latest pass are of use.
  const auto is_list = [](const SeenRead& seen) { return seen.read.is_list(); };
  if (ending == RunEnding::InDoubt) std::erase_if(made, is_list);
  const bool has_lists = std::ranges::any_of(made, is_list);
  std::erase_if(earlier, [&](const SeenRead& seen) {
    return (has_lists && seen.read.is_list()) ||
           std::binary_search(made.begin(), made.end(), seen, by_read);
  });
  // A run that ends early has not made all its reads.
  for (auto& seen : earlier) seen.age += ending == RunEnding::Passed ? 1 : 0;
  std::stable_sort(earlier.begin(), earlier.end(),
                   [](const SeenRead& one, const SeenRead& other) { return one.age < other.age; });
  while (earlier.size() > kMostEarlierReads && earlier.back().age > kOldestRead) earlier.pop_back();
  // No change will show what git ignores, so only a pass can end the doubt about it.
  for (auto& seen : made) {
    if (ending == RunEnding::InDoubt && seen.read.kind != Kind::Output &&
        (seen.read.kind == Kind::Names || seen.read.kind == Kind::Git ||
         is_ignored(session.tree(), seen.read)))
      seen.state = Digest::of("not passed");
  }
  made.insert(made.end(), earlier.begin(), earlier.end());
  std::sort(made.begin(), made.end(), by_read);
  return made;
}

}  // namespace testwake::engine
