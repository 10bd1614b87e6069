#pragma once

#include "script.hpp"

namespace testwake::tools::ruby {

struct Gemspec {
  RepoPath file;
  // As Value::text.
  std::string name;
  std::vector<Value> dependencies;
  std::vector<Value> development;
  // The folders that `require` searches, from the root.
  std::vector<RepoPath> load_path;
  // The files that its strings name, such as one that holds the version.
  std::vector<Value> files;
  std::string problem;

  std::string_view folder() const { return path::parent(file); }
  // Its name, or else the one that its file suggests.
  std::string usual_name() const;
};

Gemspec read_gemspec(const FileTree& tree, const RepoPath& file);

// With the files that it evaluates.
struct Gemfile {
  RepoPath file;
  std::vector<Value> gems;
  // Where Bundler looks for gemspecs, from the root. A computed one is just `*`.
  std::vector<Value> places;
  // It looks deeper there than the usual two folders.
  bool has_glob = false;
  std::vector<Value> files;
  std::string problem;

  // Whether the bundle may take the gem in this folder from there.
  bool reaches(std::string_view folder) const;
  bool has_computed_place() const;
};

// The file that Bundler uses in that folder, if it has one of its own.
std::optional<RepoPath> gemfile_in(const FileTree& tree, std::string_view folder);
// The same for the nearest folder that has one.
std::optional<RepoPath> gemfile_for(const FileTree& tree, std::string_view folder);
RepoPath lockfile_of(const RepoPath& gemfile);
Gemfile read_gemfile(const FileTree& tree, const RepoPath& file);

}  // namespace testwake::tools::ruby
