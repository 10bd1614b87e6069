// What a folder's pyproject.toml, setup.cfg, setup.py and Pipfile say together.
#pragma once

#include <array>
#include <map>
#include <string>

#include "../common/discovery/member_list.hpp"
#include "requirements.hpp"

namespace testwake::tools::python {

// The files that hold only pytest's settings. Even an empty one hides those of any other file.
inline constexpr std::array<std::string_view, 4> kPytestFiles{"pytest.toml", ".pytest.toml",
                                                              "pytest.ini", ".pytest.ini"};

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
  // pytest's `testpaths`, `python_files`, `addopts` and `norecursedirs`.
  Strings test_paths;
  Strings test_patterns;
  Strings test_options;
  std::optional<Strings> skipped_folders;
  bool sets_python_path = false;
  bool names_django_settings = false;
  MemberList members;
  // The paths in `tool.uv.sources`, as written, by normalised name.
  std::multimap<std::string, std::string> path_sources;
  // Its Pipfile has a script called `test`.
  bool has_pipenv_test = false;
  std::string problem;

  static Distribution read(const FileTree& tree, const RepoPath& folder);

  const Node& tool(std::string_view key) const { return pyproject["tool"][key]; }
};

}  // namespace testwake::tools::python
