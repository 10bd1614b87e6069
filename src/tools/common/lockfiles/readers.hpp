// What the readers of lockfiles share. A reader throws Error for whatever it does not understand.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "lock.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools {

using formats::Node;
using Keys = std::initializer_list<std::string_view>;

struct Source {
  const FileTree& tree;
  RepoPath file;
  // The folder of the workspace that the file serves.
  RepoPath folder;
  std::string content;
  // Those of the format's ecosystem, at or below the folder.
  std::map<std::string_view, const Package*> packages;

  // Another file of the repository; null if it is missing.
  Node read(std::string_view in_folder, std::string_view name) const;
};

// Text that differs whenever the value or its key does, whatever the layout and the order of keys.
std::string canonical(const Node& value, Keys left_out = {});

void expect_version(const Node& version, Keys known);
void expect_keys(const Node& map, Keys known);
// These pass a missing value too.
const std::vector<Node>& map_items(const Node& map);
const std::vector<Node>& list_items(const Node& list);

}  // namespace testwake::tools
