// Reading manifests and the files around them, without throwing.
#pragma once

#include <string>
#include <string_view>

#include "testwake/formats/node.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools {

using formats::Node;

// A JSON, TOML or YAML file. One that is missing or broken reads as empty.
struct Manifest {
  // Throws Error for what the file's own tool refuses, though it can be read.
  using Check = void (*)(std::string_view content, std::string_view file);

  RepoPath file;
  Node root;
  bool exists = false;
  // The first fault found, as "FILE:LINE: cause".
  std::string problem;

  static Manifest read(const FileTree& tree, std::string_view folder, std::string_view name,
                       Check check = nullptr);

  const Node& operator[](std::string_view key) const { return root[key]; }
  std::string_view folder() const { return path::parent(file); }
  Origin origin(const Node& node) const { return {file, node.line()}; }

  // Each records a problem if the value is there but has another shape.
  void expect_map(const Node& node);
  void expect_strings(const Node& node);
  void reject(const Node& node, std::string_view expected);
};

// A file's text, or "" if it is missing or cannot be read.
std::string text_or_empty(const FileTree& tree, std::string_view file);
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

}  // namespace testwake::tools
