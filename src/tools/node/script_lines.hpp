// The lines that run the scripts of a package.json.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "../common/discovery/manifest.hpp"

namespace testwake::tools::node {

// Where and by what a package's scripts are run.
struct Installation {
  // "npm", "pnpm", "yarn" or "bun".
  std::string manager = "npm";
  // The folder whose node_modules serves the package too.
  RepoPath folder;
};

// package.json, or pnpm's package.yaml.
Manifest read_package(const FileTree& tree, std::string_view folder);

// The installation that a folder's own manifest or lockfile tells of.
std::optional<Installation> installation_in(const FileTree& tree, const Manifest& manifest);
// That of the folder, else of the nearest one above it.
Installation installation_for(const FileTree& tree, const RepoPath& folder);

// For a runner that watches: the argument that stops it.
std::string watch_cure(const std::string& command);

// Yarn 2 or later.
bool is_modern_yarn(const FileTree& tree, const Installation& installation);
// A line that runs `line` in the folder with the installed packages' programs at hand.
std::string with_programs(const FileTree& tree, const Installation& installation,
                          const RepoPath& folder, const std::string& line);

std::string run_line(const Installation& installation, std::string_view script);
// Runs the script to its end, even if it would wait for edits.
std::string test_line(const Installation& installation, const Manifest& manifest,
                      const std::string& name);
// The script and its `pre` and `post` scripts, in the order that the package manager runs them.
Strings with_hooks(const FileTree& tree, const Installation& installation, const Node& scripts,
                   const std::string& name);

}  // namespace testwake::tools::node
