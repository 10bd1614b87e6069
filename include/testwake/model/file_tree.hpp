#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "testwake/base/digest.hpp"
#include "testwake/base/path.hpp"

namespace testwake {

// A submodule is one entry only where its files are not to be had.
enum class FileKind : std::uint8_t { Regular, Executable, Symlink, Submodule };

struct FileEntry {
  std::string_view path;
  // git's blob id of the bytes, with no line endings converted and no filter run.
  Digest id;
  FileKind kind = FileKind::Regular;
  // Tracked, but outside a sparse checkout.
  bool absent = false;
};

// Whether these are the bytes that the entry's id names.
bool has_bytes(const FileEntry& entry, std::string_view bytes);

// The files that git tracks or does not ignore, in the work tree, a commit or memory. Discovery
// sees nothing else, so it reads the base as it reads today. Safe to use from many threads.
class FileTree {
 public:
  struct Backing {
    // Throws Error. A symlink's bytes are its target.
    std::function<std::string(const FileEntry&)> read;
    // Only the first bytes, where that is cheaper than `read`.
    std::function<std::string(const FileEntry&)> read_start;
    // Whether the tree's ignore rules would hide a file at this path.
    std::function<bool(std::string_view)> ignores;
    // Keeps the entries' paths alive.
    std::shared_ptr<const void> storage;
    // The workspace root, from the repository's top.
    std::string prefix;
    // Changes with the rules behind `ignores`.
    std::uint64_t ignore_rules = 0;
  };

  // `entries` are sorted by path.
  FileTree(std::vector<FileEntry> entries, Backing backing);
  static FileTree in_memory(std::map<std::string, std::string> contents,
                            const std::vector<std::string>& ignored_globs = {});

  std::span<const FileEntry> files() const;
  // At any depth. For the root, that leaves out files outside the workspace.
  std::vector<const FileEntry*> under(std::string_view folder) const;
  // The workspace's files of that name, in any folder.
  std::vector<const FileEntry*> named(std::string_view name) const;
  const FileEntry* find(std::string_view path) const;
  bool has_file(std::string_view path) const { return find(path) != nullptr; }
  bool has_folder(std::string_view folder) const;
  bool is_git_ignored(std::string_view path) const;
  std::uint64_t ignore_rules_hash() const;
  const std::string& prefix() const;

  // Where a path written in `folder` leads; nothing if it is absolute or leaves the repository.
  std::optional<RepoPath> resolve(std::string_view folder, std::string_view written) const;
  // The same place with every symlink on the way followed; nothing for a loop or a way out.
  std::optional<RepoPath> follow_links(std::string_view path) const;

  // A file's content, through symlinks and without a byte-order mark; nothing if it is missing.
  // Throws Error if it cannot be read. The file counts as consulted.
  std::optional<std::string> text(std::string_view path) const;
  // The exact bytes. Throws Error. The file counts as read.
  std::string bytes(const FileEntry& entry) const;
  // The same for the scan of sources, on whose findings alone the graph depends.
  std::string bytes_to_scan(const FileEntry& entry) const;
  // At least its first bytes, whatever its size. Throws Error.
  std::string start_of(const FileEntry& entry) const;
  // How the graph may depend on a file's content. A consulted file may make the base's graph
  // differ in a way that matters.
  enum class Reliance : std::uint8_t { None, Read, Consulted };
  Reliance reliance_on(const FileEntry& entry) const;
  void rely_on(const FileEntry& entry, Reliance reliance) const;
  // False if a file that was read had been edited since it was listed, or could not be read.
  bool unchanged() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace testwake
