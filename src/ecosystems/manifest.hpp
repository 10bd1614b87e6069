// Reading manifests without throwing, and turning what they say into links.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "testwake/formats/node.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::ecosystems {

using formats::Node;

// A JSON, TOML or YAML file. One that is missing or broken reads as empty.
struct Manifest {
  RepoPath file;
  Node root;
  bool exists = false;
  // The first fault found, as "FILE:LINE: cause".
  std::string problem;

  static Manifest read(const FileTree& tree, std::string_view folder, std::string_view name);

  const Node& operator[](std::string_view key) const { return root[key]; }
  std::string_view folder() const { return path::parent(file); }
  Origin origin(const Node& node) const { return {file, node.line()}; }

  // Each records a problem if the value is there but has another shape.
  void expect_map(const Node& node);
  void expect_strings(const Node& node);
  void reject(const Node& node, std::string_view expected);
};

// A file's text, or "" if it is missing. If it cannot be read, that goes into `problem`.
std::string read_text(const FileTree& tree, std::string_view file, std::string& problem);
// The same for a file whose syntax is read here and not by a library, which has a lower limit.
std::string read_script(const FileTree& tree, std::string_view file, std::string& problem);
// A source file's bytes, if they are to be had. The file does not count as consulted.
std::optional<std::string> read_source(const FileTree& tree, const FileEntry& file);

// The file of that name in the folder, else in the nearest one above it.
std::optional<RepoPath> file_above(const FileTree& tree, std::string_view folder,
                                   std::string_view name);
// Shell text that starts the nearest wrapper script from `folder`, else `program`.
std::string wrapper_or(const FileTree& tree, std::string_view folder, std::string_view wrapper,
                       std::string_view program);

// Such a script cannot be a test command: each run would start another.
bool starts_testwake(std::string_view script);

void keep_first(std::string& problem, const std::string& another);

// Links to a path as written in `folder`. One that leaves the repository adds nothing.
void link_path(Package& package, const FileTree& tree, std::string_view folder,
               std::string_view written, const Origin& origin, bool test_only = false);

// The folders of packages by name. Names may repeat.
class NameIndex {
 public:
  void add(const std::string& name, const RepoPath& folder);
  // Links to every package of that name, and tells whether there is one.
  bool link(Package& package, const std::string& name, const Origin& origin, bool test_only) const;

 private:
  std::unordered_map<std::string, std::vector<RepoPath>> folders_;
};

}  // namespace testwake::ecosystems
