#include "testwake/git/comparison.hpp"

#include <fmt/format.h>

#include <map>

#include "conversions.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"

namespace testwake::git {
namespace {

struct Difference {
  std::optional<FileEntry> before;
  const FileEntry* after;
  bool real = true;

  std::string_view path() const { return after != nullptr ? after->path : before->path; }

  Change change() const {
    if (!before) return {RepoPath(path()), Change::Kind::Added};
    if (after == nullptr) return {RepoPath(path()), Change::Kind::Deleted};
    return {RepoPath(path()), Change::Kind::Modified, before->kind != after->kind};
  }
};

// The commit's files, with those of each submodule that is checked out in place of its entry.
// A submodule that lacks its commit stays one entry, so all its files show as added.
Listing expanded_files(const WorkTree& work, const std::string& folder, const Digest& commit) {
  Listing own = work.nested_repository(folder)->files_of_base(commit);
  const auto is_submodule = [](const FileEntry& each) { return each.kind == FileKind::Submodule; };
  if (folder.empty() && !own.has_gaps()) return own;
  ListingBuilder all;
  for (FileEntry entry : own.entries()) {
    const std::string file = path::join(folder, entry.path);
    entry.path = file;
    try {
      if (is_submodule(entry) && work.nested_repository(file)) {
        const Listing inner = expanded_files(work, file, entry.id);
        for (const auto& each : inner.entries()) all.add(each);
        continue;
      }
    } catch (const Error& error) {
      log::debug(fmt::format("all of {} counts as changed: {}", file, error.what()));
    }
    all.add(entry);
  }
  return std::move(all).finish();
}

template <typename Files>
std::vector<Difference> differences(const Files& before, std::span<const FileEntry> after) {
  std::vector<Difference> found;
  size_t next = 0;
  for (const auto& now : after) {
    int order = 1;
    while (next < before.size() && (order = before[next].path.compare(now.path)) < 0) {
      found.push_back({before[next++], nullptr});
    }
    if (order != 0) {
      found.push_back({std::nullopt, &now});
      continue;
    }
    const FileEntry old = before[next++];
    if (old.id != now.id || old.kind != now.kind) found.push_back({old, &now});
  }
  for (; next < before.size(); ++next) found.push_back({before[next], nullptr});
  return found;
}

// The folder, from the top, of the innermost repository that holds a file.
std::string repository_folder(const WorkTree& work, std::string_view from_top) {
  for (const auto folder : path::ancestors(from_top)) {
    if (work.nested_repository(folder)) return std::string(folder);
  }
  return "";
}

// On a file system without execute bits or symlinks, git believes the index.
FileKind kind_as_stored(const Repository& repository, const FileEntry& file) {
  const auto staged = repository.index().find(file.path);
  if (!staged || staged->kind == file.kind || file.kind == FileKind::Symlink) {
    return file.kind;
  }
  const char* setting = staged->kind == FileKind::Symlink ? "core.symlinks" : "core.fileMode";
  return repository.flag(setting, true) ? file.kind : staged->kind;
}

void discount_conversions(const WorkTree& work, std::vector<Difference>& found) {
  struct Batch {
    std::vector<Difference*> differences;
    Strings paths;
  };
  std::map<std::string, Batch> batches;
  for (auto& each : found) {
    if (!each.before || each.after == nullptr || each.after->absent ||
        each.after->kind == FileKind::Symlink || each.after->kind == FileKind::Submodule ||
        work.differs_on_disk(each.path())) {
      continue;
    }
    const std::string from_top = path::join(work.checkout().prefix, each.path());
    const std::string folder = repository_folder(work, from_top);
    batches[folder].differences.push_back(&each);
    batches[folder].paths.push_back(path::relative(from_top, folder));
  }
  for (const auto& [folder, batch] : batches) {
    const auto repository = work.nested_repository(folder);
    std::vector<FileEntry> files;
    for (const Difference* each : batch.differences) {
      files.push_back({batch.paths[files.size()], each->after->id, each->after->kind});
    }
    const auto ids = ids_as_stored(*repository, work.tree(), files);
    for (size_t at = 0; at < files.size(); ++at) {
      const FileEntry& before = *batch.differences[at]->before;
      batch.differences[at]->real = (before.id != ids[at] && before.id != files[at].id) ||
                                    before.kind != kind_as_stored(*repository, files[at]);
    }
  }
}

// Today's tree with the changes undone, so that only changed files are read from git.
FileTree undo(const WorkTree& work, const std::vector<Change>& changes, const Listing& replaced) {
  const FileTree& today = work.tree();
  std::vector<FileEntry> entries = replaced.entries();
  entries.reserve(entries.size() + today.files().size());
  auto change = changes.begin();
  for (const auto& entry : today.files()) {
    while (change != changes.end() && change->path < entry.path) ++change;
    if (change == changes.end() || change->path != entry.path) entries.push_back(entry);
  }
  std::inplace_merge(
      entries.data(), entries.data() + replaced.size(), entries.data() + entries.size(),
      [](const FileEntry& one, const FileEntry& other) { return one.path < other.path; });
  const auto read = [work, replaced](const FileEntry& entry) {
    if (!replaced.find(entry.path)) return work.tree().bytes_to_scan(entry);
    const auto folder = repository_folder(work, path::join(work.checkout().prefix, entry.path));
    return work.nested_repository(folder)->blob(entry.id);
  };
  const auto read_start = [read, today, replaced](const FileEntry& entry) {
    return replaced.find(entry.path) ? read(entry) : today.start_of(entry);
  };
  return {std::move(entries),
          {.read = read,
           .read_start = read_start,
           .ignores = [today](std::string_view file) { return today.is_git_ignored(file); },
           .prefix = work.checkout().prefix,
           .ignore_rules = today.ignore_rules_hash()}};
}

}  // namespace

Comparison compare(const WorkTree& work, const Digest& commit) {
  const Listing before = seen_from(expanded_files(work, "", commit), work.checkout().prefix);
  std::vector<Difference> found = differences(before, work.tree().files());
  discount_conversions(work, found);

  std::vector<Change> changes;
  ListingBuilder replaced;
  for (const auto& each : found) {
    if (!each.real) continue;
    changes.push_back(each.change());
    if (each.before) replaced.add(*each.before);
  }
  return {changes, [work, changes, earlier = std::move(replaced).finish()] {
            return undo(work, changes, earlier);
          }};
}

FileTree tree_of(const Checkout& checkout, const Digest& commit) {
  const Listing files = seen_from(checkout.repository->files_of(commit), checkout.prefix);
  const auto read = [repository = checkout.repository](const FileEntry& entry) {
    return repository->blob(entry.id);
  };
  return {files.entries(),
          {.read = read, .storage = std::make_shared<Listing>(files), .prefix = checkout.prefix}};
}

std::vector<Change> changes_between(const FileTree& before, const FileTree& after) {
  std::vector<Change> changes;
  for (const auto& each : differences(before.files(), after.files()))
    changes.push_back(each.change());
  return changes;
}

}  // namespace testwake::git
