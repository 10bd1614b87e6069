// Every Gradle build of a tree, and what links their modules.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "mentions.hpp"
#include "settings.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools::gradle {

struct Build {
  Settings settings;
  // Parallel to settings.modules.
  std::vector<Package> packages;
  // The builds that it includes, directly or not, and itself.
  std::set<size_t> composite;
  // The builds whose composite it is in.
  std::vector<size_t> includers;
};

class Scripts {
 public:
  explicit Scripts(const FileTree& tree) : tree_(tree) {}

  const ScriptFacts& operator[](const RepoPath& file) {
    const auto known = read_.find(file);
    return known != read_.end() ? known->second : read_[file] = facts_of_script(tree_, file);
  }

  // Whether one of the module's own scripts has that property.
  bool any(const Module& module, bool ScriptFacts::*property) {
    return std::any_of(module.scripts.begin(), module.scripts.end(),
                       [&](const RepoPath& file) { return (*this)[file].*property; });
  }

 private:
  const FileTree& tree_;
  std::map<RepoPath, ScriptFacts> read_;
};

// Adds the links, references and problems of every build's packages. `roots` runs parallel to
// `builds`, and `projects` holds the folder of every package that is a project.
void link_builds(const FileTree& tree, Scripts& scripts, std::vector<Build>& builds,
                 const FolderIndex& roots, const FolderIndex& projects);

}  // namespace testwake::tools::gradle
