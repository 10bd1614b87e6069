// What a folder's pyproject.toml, setup.cfg and setup.py say together.
#pragma once

#include <map>
#include <string>

#include "../common/discovery/member_list.hpp"
#include "requirements.hpp"

namespace testwake::tools::python {

struct Distribution {
  RepoPath path;
  Manifest pyproject;
  Requirements requirements;
  // The file that marks the folder.
  RepoPath marker;
  std::string name;
  // It can be installed or is a workspace. Other folders only have tool settings or requirements.
  bool is_declared = false;
  bool configures_pytest = false;
  // How many of its files do. pytest reads only one of them.
  int pytest_sections = 0;
  // pytest's `testpaths`, `python_files`, `addopts` and `norecursedirs`.
  Strings test_paths;
  Strings test_patterns;
  Strings test_options;
  std::optional<Strings> skipped_folders;
  bool sets_python_path = false;
  MemberList members;
  // The paths in `tool.uv.sources`, as written, by normalised name.
  std::multimap<std::string, std::string> path_sources;
  std::string problem;

  static Distribution read(const FileTree& tree, const RepoPath& folder);

  const Node& tool(std::string_view key) const { return pyproject["tool"][key]; }
};

}  // namespace testwake::tools::python
