// tox's settings for a folder, from whichever file holds them.
#pragma once

#include <array>
#include <map>

#include "../ini.hpp"
#include "testwake/base/text.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools::python::tox {

// In the order in which tox looks for them.
inline constexpr std::array<std::string_view, 4> kConfigFiles{"tox.ini", "setup.cfg",
                                                              "pyproject.toml", "tox.toml"};

// TOML is rewritten as INI, so there is one set of rules for substitutions.
class Config {
 public:
  static Config read(const FileTree& tree, const RepoPath& folder);

  RepoPath folder;
  // Empty if the folder has no settings for tox.
  RepoPath file;
  std::string problem;
  // `env_list`, which is what a bare `tox` runs.
  Strings listed;
  bool is_list_certain = true;
  // The other environments that have a section.
  Strings unlisted;

  // A section's value, without the lines whose factors the environment lacks.
  std::optional<Setting> in_section(std::string_view section, std::string_view key,
                                    std::string_view environment) const;
  // From the environment's own section, else from those that it is based on.
  std::optional<Setting> find(std::string_view environment, std::string_view key) const;
  bool is_set(std::string_view section, std::string_view key) const;
  bool has(std::string_view environment) const;

 private:
  friend class ConfigReader;

  // By "section/key". Keys have no underscores, since tox takes both `change_dir` and `changedir`.
  std::map<std::string, Setting> settings_;
  // By environment. One section may serve several.
  std::map<std::string, std::string, std::less<>> sections_;
  bool has_factors_ = true;
};

}  // namespace testwake::tools::python::tox
