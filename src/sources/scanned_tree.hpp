#pragma once

#include <map>
#include <mutex>
#include <span>

#include "lex/language.hpp"
#include "testwake/sources/scan_cache.hpp"

namespace testwake::sources {

struct Scan {
  std::string mentions;
  // The bytes were those of the entry's id, and not of an edit made since.
  bool matches_id = false;
};

using Lexer = std::string (*)(Language, std::string_view bytes);

// A file that cannot be read has one mention, which says why.
Scan scan_file(const FileTree& tree, const FileEntry& file, Language language, Lexer lexer);

// A tree with each file's mentions. Safe to use from many threads.
class ScannedTree {
 public:
  // Reads the workspace's sources that the cache does not know.
  ScannedTree(const FileTree& tree, ScanCache& cache);

  const FileTree& tree() const { return tree_; }
  Language language(const FileEntry& file) const { return languages_[place_of(file)]; }
  std::string_view mentions(const FileEntry& file) const;
  // For a file that is not known by its name, such as the base that a tsconfig extends.
  std::string_view mentions_as(const FileEntry& file, Language wanted) const;
  // The file at this path, or else all below it.
  std::span<const FileEntry> at_or_below(std::string_view place) const;

 private:
  size_t place_of(const FileEntry& file) const { return static_cast<size_t>(&file - first_); }

  const FileTree& tree_;
  const FileEntry* first_;
  std::vector<Language> languages_;
  std::vector<std::string_view> mentions_;
  mutable std::mutex mutex_;
  // Scans that the cache does not hold.
  mutable std::map<std::pair<size_t, Language>, std::string> others_;
};

}  // namespace testwake::sources
