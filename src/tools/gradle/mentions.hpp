// What one Gradle script says, and of which projects.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools::gradle {

// The projects that a block configures, seen from the one that runs the script.
struct Scope {
  enum class Kind : std::uint8_t { Own, Subprojects, Allprojects, Named };
  Kind kind = Kind::Own;
  // For Named: a project path, which may hold wildcards.
  std::string project;
};

struct Mention {
  enum class Kind : std::uint8_t {
    // A project path, which may hold wildcards.
    Project,
    // What follows `projects.`.
    Accessor,
    // The artifact of "group:artifact".
    Artifact,
    // A file, from the project's folder or from the build's.
    Path,
    RootPath,
    // A plugin's id, or a word that may be one.
    Plugin,
    // Something from a version catalog.
    Catalog,
    // A block for other projects, which makes the script an input of theirs.
    Block,
  };
  Kind kind = Kind::Project;
  std::string text;
  Origin origin;
  Scope scope;
  bool test_only = false;
  bool uses_tests = false;
};

struct ScriptFacts {
  std::vector<Mention> mentions;
  // It defines Gradle plugins.
  bool makes_plugins = false;
  // Outside the blocks for other projects, it sets up tests or sources.
  bool has_own_code = false;
  std::string problem;
};

ScriptFacts facts_of_script(const FileTree& tree, const RepoPath& file);

}  // namespace testwake::tools::gradle
