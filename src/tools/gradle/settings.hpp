// A Gradle build's layout, as its settings script gives it.
#pragma once

#include <string>
#include <vector>

#include "../common/discovery/folder_index.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools::gradle {

inline constexpr size_t kLongestProjectPath = 1024;

struct Module {
  // ":a:b", or ":" for the root.
  std::string path;
  RepoPath folder;
  std::vector<RepoPath> scripts;
  // The settings compute its name, so `path` is only what its folder suggests.
  bool is_guessed = false;
};

struct Inclusion {
  RepoPath folder;
  Origin origin;
  // It is named under pluginManagement, or is buildSrc.
  bool is_for_plugins = false;
};

struct Settings {
  RepoPath folder;
  std::string name;
  // The settings script, and those that it applies.
  std::vector<RepoPath> files;
  // The root comes first.
  std::vector<Module> modules;
  std::vector<Inclusion> inclusions;
  // The artifacts that it substitutes with included builds' projects.
  Strings substituted;
  std::string problem;
};

bool has_settings(const FileTree& tree, std::string_view folder);

// `builds` holds the root folder of every build.
Settings read_settings(const FileTree& tree, const RepoPath& folder, const FolderIndex& builds);

}  // namespace testwake::tools::gradle
