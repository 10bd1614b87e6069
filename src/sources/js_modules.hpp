// Where a JavaScript specifier leads, by file name or through an alias.
#pragma once

#include <set>
#include <unordered_map>

#include "lex/mention.hpp"
#include "scanned_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::sources {

// The file or folder that a loader would take for this path.
std::optional<RepoPath> find_js_module(const FileTree& tree, const RepoPath& place);

// "@scope/name" of "@scope/name/sub".
std::string_view js_package_name(std::string_view specifier);

// What the configuration files of one folder say, with all that they extend.
struct JsScope {
  struct Alias {
    // What follows the pattern's `*`. Nothing if it has none.
    std::optional<std::string> suffix;
    RepoPath base;
    std::string target;
  };
  struct Base {
    RepoPath file;
    Origin origin;
  };

  const JsScope* outer = nullptr;
  // By what stands before the `*`.
  std::map<std::string, std::vector<Alias>, std::less<>> aliases;
  std::set<size_t> prefix_sizes;
  std::vector<RepoPath> base_urls;
  std::vector<Base> extended;
  // The files that configure a test runner.
  std::vector<const FileEntry*> runner_files;

  // The aliases that match, with their `*` filled in.
  std::vector<Alias> expand(std::string_view specifier) const;
};

class JsScopes {
 public:
  JsScopes(const ScannedTree& sources, const std::vector<Package>& packages);

  const JsScope* at(std::string_view folder) const;
  // The nearest at or above the folder that has aliases or extends something.
  const JsScope* around(std::string_view folder) const;

 private:
  // A tsconfig's settings, after its bases'.
  struct Inherited {
    const FileEntry* paths_from = nullptr;
    std::optional<RepoPath> base_url;
  };

  void read_tsconfig(const FileEntry& file, JsScope& scope) const;
  void inherit(const FileEntry& first, JsScope& scope, Inherited& settings) const;
  const FileEntry* find_base(const FileEntry& file, std::string_view written) const;

  const ScannedTree& sources_;
  std::unordered_multimap<std::string_view, std::string_view> package_folders_;
  std::unordered_map<std::string_view, JsScope> by_folder_;
};

}  // namespace testwake::sources
