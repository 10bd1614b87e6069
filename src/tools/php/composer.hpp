// What a folder's composer.json says.
#pragma once

#include "../common/discovery/manifest.hpp"

namespace testwake::tools::php {

struct Composer {
  static Composer read(const FileTree& tree, const RepoPath& folder);

  RepoPath folder;
  Manifest manifest;

  bool requires_package(std::string_view name) const;
  // From the folder.
  std::string vendor_folder() const;
  std::string program_folder() const;
  // The entries of `repositories` whose type is `path`.
  std::vector<const Node*> path_repositories() const;

  // The commands of a script, with those of each `@script` in its place. `reached` gains the names.
  std::string script_text(const std::string& name, Strings& reached) const;
  // It exists, and does not start testwake.
  bool can_run(const std::string& script) const;
  Command script_command(const std::string& name) const;
};

}  // namespace testwake::tools::php
