// Each package.json with its place in a workspace, as discovery sees it.
#pragma once

#include <map>
#include <optional>

#include "script_lines.hpp"

namespace testwake::tools::node {

struct Member {
  Manifest manifest;
  Installation installation;
  // The roots of the workspaces that list it, nearest first.
  std::vector<RepoPath> listed_by;
  bool is_workspace = false;
  // It is no fixture, and no list leaves it out.
  bool is_live = false;
  // Its list takes in a folder whose files git does not list.
  bool has_unseen_member = false;
};

// By folder.
using Members = std::map<RepoPath, Member, std::less<>>;

Members read_members(const FileTree& tree);

}  // namespace testwake::tools::node
