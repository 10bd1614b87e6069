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
  };

  // From the workspace root, except for a program.
  std::string path;
  Kind kind = Kind::Content;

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

// A read that this many runs have not made is no longer thought to be made on another branch.
inline constexpr unsigned kOldestRead = 20;

enum class Reuse : std::uint8_t { Off, Observe, On };
// The finest part of a project that is run apart, where its runner can.
enum class Unit : std::uint8_t { Project, File, Test };

struct TraceSettings {
  bool trace = true;
  Reuse reuse = Reuse::Off;
  double audit = 0.02;
  Unit unit = Unit::Project;
};

}  // namespace testwake
