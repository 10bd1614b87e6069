// What a project's tests read, in a form that holds in any clone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "testwake/base/digest.hpp"

namespace testwake {

struct Read {
  enum class Kind : std::uint8_t {
    Content,
    // Only whether it exists, and as what.
    Presence,
    // Only the names in a folder.
    Names,
    // The same, of the files that git lists. Folders above a project hold too much else.
    ListedNames,
    // The run's own, and so left out of its folder's names.
    Output,
    // A name on PATH, or a path outside the repository with `~` for the home folder.
    Program,
    // Only what a manifest, a lockfile or a folder of packages means to the tool that read it.
    Meaning,
    // All that git lists below a folder.
    Tree,
    // The test files that a runner's search would find. After the folder comes a line for each
    // pattern that their names may match.
    Search,
    // git's own data, by its path from the git folder.
    Git,
    // The bytes of a file in a tool's build folder, which may lie outside the repository.
    Derived,
    // The path is the name of a ReadList: of the packages installed in the repository, or of all
    // that lies outside it.
    InstalledFiles,
    OutsideFiles,
    // Stands for every installed package, where it is not known which of them were read.
    Installation,
    // A server that the run did not start. No look at it shows what it would answer now.
    Server,
    // A source that was only loaded as code: its type, and the variables that it names.
    Loaded,
    // Which parts of such a source were run. See model/code_use.hpp.
    Code,
  };

  // From the workspace root, unless the kind says otherwise.
  std::string path;
  Kind kind = Kind::Content;

  bool is_list() const { return kind == Kind::InstalledFiles || kind == Kind::OutsideFiles; }
  // Whether `path` names a place in the repository.
  bool is_in_repository() const {
    return kind < Kind::Program || kind == Kind::Meaning || kind == Kind::Tree ||
           kind == Kind::Loaded;
  }

  auto operator<=>(const Read&) const = default;
};

// Sorted.
using ReadSet = std::vector<Read>;

// A read, and what it gave.
struct SeenRead {
  Read read;
  Digest state;
  // How many of the project's runs since have not made it.
  unsigned age = 0;
};

// The reads of installed packages and of files outside the repository. They are thousands, and
// many records have the same, so they are stored apart, under their digest.
struct ReadList {
  // Where the checkout was. Here and below, `~` stands for the home folder.
  std::string top;
  // From the repository's top, or absolute.
  ReadSet reads;
  // Files that the command would download or make again. Each may be missing, but not different.
  std::vector<SeenRead> replaceable;
};

// A read that this many runs have not made is no longer thought to be made on another branch.
inline constexpr unsigned kOldestRead = 20;

enum class Reuse : std::uint8_t { Off, Observe, On, Auto };
// The finest part of a project that is run apart, where its runner can. Auto is what the runner
// isolates under Reuse::Auto, and otherwise the project.
enum class Unit : std::uint8_t { Project, File, Test, Auto };

struct TraceSettings {
  bool trace = true;
  Reuse reuse = Reuse::Auto;
  double audit = 0.02;
  Unit unit = Unit::Auto;

  // The registry asks for units.
  bool asks_for_units() const { return unit == Unit::File || unit == Unit::Test; }
  bool has_units() const {
    return asks_for_units() || (unit == Unit::Auto && reuse == Reuse::Auto);
  }
};

}  // namespace testwake
