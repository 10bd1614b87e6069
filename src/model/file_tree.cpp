#include "testwake/model/file_tree.hpp"

#include <fmt/format.h>

#include <atomic>

#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/text.hpp"
#include "testwake/model/limits.hpp"

namespace testwake {
namespace {

// Linux gives up at the same count.
constexpr int kMostLinks = 40;

const FileEntry* first_from(std::span<const FileEntry> entries, std::string_view path) {
  return std::partition_point(entries.data(), entries.data() + entries.size(),
                              [&](const FileEntry& entry) { return entry.path < path; });
}

std::span<const FileEntry> range_below(std::span<const FileEntry> entries,
                                       std::string_view folder) {
  if (folder.empty()) return entries;
  const std::string name(folder);
  return {first_from(entries, name + '/'), first_from(entries, name + char{'/' + 1})};
}

}  // namespace

struct FileTree::State {
  std::vector<FileEntry> entries;
  Backing backing;
  bool has_symlinks = false;
  // By entry.
  std::vector<std::atomic<Reliance>> reliances;
  std::atomic<bool> unchanged = true;
};

bool has_bytes(const FileEntry& entry, std::string_view bytes) {
  constexpr size_t kSha1Size = 20;
  const HashKind kind = entry.id.raw().size() == kSha1Size ? HashKind::Sha1 : HashKind::Sha256;
  return blob_hasher(kind, bytes.size()).bytes(bytes).finish() == entry.id;
}

FileTree::FileTree(std::vector<FileEntry> entries, Backing backing)
    : state_(std::make_shared<State>()) {
  state_->has_symlinks = std::any_of(entries.begin(), entries.end(), [](const FileEntry& entry) {
    return entry.kind == FileKind::Symlink;
  });
  state_->reliances = std::vector<std::atomic<Reliance>>(entries.size());
  state_->entries = std::move(entries);
  state_->backing = std::move(backing);
}

FileTree FileTree::in_memory(std::map<std::string, std::string> contents,
                             const std::vector<std::string>& ignored_globs) {
  const auto kept = std::make_shared<const std::map<std::string, std::string>>(std::move(contents));
  std::vector<FileEntry> entries;
  for (const auto& [file, content] : *kept) {
    entries.push_back({file, blob_hasher(HashKind::Sha1, content.size()).bytes(content).finish()});
  }
  return {std::move(entries),
          {.read = [kept](const FileEntry& entry) { return kept->at(std::string(entry.path)); },
           .ignores = [globs = GlobSet(ignored_globs)](
                          std::string_view file) { return globs.matches(file); }}};
}

std::span<const FileEntry> FileTree::files() const { return state_->entries; }

std::vector<const FileEntry*> FileTree::under(std::string_view folder) const {
  std::vector<const FileEntry*> found;
  for (const auto& entry : range_below(files(), folder)) {
    if (!folder.empty() || !path::leaves_root(entry.path)) found.push_back(&entry);
  }
  return found;
}

std::vector<const FileEntry*> FileTree::named(std::string_view name) const {
  std::vector<const FileEntry*> found;
  for (const auto& entry : files()) {
    if (entry.path.ends_with(name) && path::name(entry.path) == name &&
        !path::leaves_root(entry.path)) {
      found.push_back(&entry);
    }
  }
  return found;
}

const FileEntry* FileTree::find(std::string_view path) const {
  const FileEntry* found = first_from(files(), path);
  return found != files().data() + files().size() && found->path == path ? found : nullptr;
}

bool FileTree::has_folder(std::string_view folder) const {
  return folder.empty() || !range_below(files(), folder).empty();
}

bool FileTree::is_git_ignored(std::string_view path) const {
  return !has_file(path) && state_->backing.ignores && state_->backing.ignores(path);
}

std::optional<RepoPath> FileTree::resolve(std::string_view folder, std::string_view written) const {
  if (written.starts_with('/')) return std::nullopt;
  RepoPath joined = path::join(folder, written);
  if (!path::leaves_root(joined)) return joined;
  const std::string from_top = path::join(state_->backing.prefix, joined);
  if (path::leaves_root(from_top)) return std::nullopt;
  return path::relative(from_top, state_->backing.prefix);
}

std::optional<RepoPath> FileTree::follow_links(std::string_view path) const {
  if (!state_->has_symlinks) return RepoPath(path);
  RepoPath reached;
  Strings ahead;
  const auto push = [&](std::string_view steps) {
    const auto segments = text::split(steps, '/');
    ahead.insert(ahead.end(), segments.rbegin(), segments.rend());
  };
  push(path);
  for (int links = 0; !ahead.empty();) {
    const auto next = resolve(reached, ahead.back());
    ahead.pop_back();
    if (!next) return std::nullopt;
    const FileEntry* entry = find(*next);
    if (entry == nullptr || entry->kind != FileKind::Symlink) {
      reached = *next;
      continue;
    }
    rely_on(*entry, Reliance::Consulted);
    const std::string target = bytes(*entry);
    if (++links > kMostLinks || target.starts_with('/')) return std::nullopt;
    push(target);
  }
  return reached;
}

std::optional<std::string> FileTree::text(std::string_view path) const {
  const auto real = follow_links(path);
  const FileEntry* entry = real ? find(*real) : nullptr;
  if (entry == nullptr && has_file(path)) {
    throw Error(fmt::format("{}: the link leads to no file of the repository", path));
  }
  if (entry == nullptr || entry->kind == FileKind::Submodule) return std::nullopt;
  rely_on(*entry, Reliance::Consulted);
  std::string content = bytes(*entry);
  return content.erase(0, content.size() - text::without_bom(content).size());
}

std::string FileTree::bytes(const FileEntry& entry) const {
  rely_on(entry, Reliance::Read);
  try {
    std::string content = bytes_to_scan(entry);
    if (!has_bytes(entry, content)) state_->unchanged = false;
    return content;
  } catch (const Error&) {
    state_->unchanged = false;
    throw;
  }
}

std::string FileTree::bytes_to_scan(const FileEntry& entry) const {
  std::string content = state_->backing.read(entry);
  check_size(entry.path, content.size(), kLargestParsedFile);
  return content;
}

std::string FileTree::start_of(const FileEntry& entry) const {
  const Backing& backing = state_->backing;
  return (backing.read_start ? backing.read_start : backing.read)(entry);
}

FileTree::Reliance FileTree::reliance_on(const FileEntry& entry) const {
  return state_->reliances.at(&entry - files().data());
}

void FileTree::rely_on(const FileEntry& entry, Reliance reliance) const {
  auto& own = state_->reliances.at(&entry - files().data());
  for (Reliance was = own; was < reliance && !own.compare_exchange_weak(was, reliance);) {
  }
}

const std::string& FileTree::prefix() const { return state_->backing.prefix; }

bool FileTree::unchanged() const { return state_->unchanged; }

std::uint64_t FileTree::ignore_rules_hash() const { return state_->backing.ignore_rules; }

}  // namespace testwake
