// Which file leads to which, as far as sources tell.
#pragma once

#include <array>
#include <set>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/package.hpp"
#include "testwake/sources/scan_cache.hpp"

namespace testwake::sources {

struct Way {
  // As in "a.js imports b.js".
  std::string_view how;
  // Why the arc is a guess, as the rest of a sentence about its file; else empty.
  std::string_view doubt;
};

struct FileGraph {
  enum class Family : std::uint8_t {
    Data,
    // A manifest or a tool's settings, which act without being imported.
    Settings,
    JavaScript,
    Python,
    Go,
    Rust,
    // Code whose imports are not followed.
    Other,
  };

  // The languages whose imports are followed.
  static constexpr std::array kFollowed{Family::JavaScript, Family::Python, Family::Go,
                                        Family::Rust};
  // The language in which an import that could not be followed may lead anywhere.
  static constexpr Family kAliased = Family::JavaScript;

  // The Package::type that goes with a language; empty if none does.
  static std::string_view type_of(Family family) {
    if (family == Family::JavaScript) return "node";
    if (family == Family::Python) return "python";
    if (family == Family::Go) return "go";
    return family == Family::Rust ? "rust" : "";
  }

  // Whether other code may load a file that holds tests.
  static bool has_tests_inside_sources(Family family) { return family == Family::Rust; }

  struct Arc {
    size_t to = 0;
    int line = 0;
    const Way* way = nullptr;
  };

  struct Node {
    // Empty for a group of files. A file has a second node for a use that leads elsewhere.
    RepoPath file;
    Family family = Family::Data;
    bool is_test = false;
    std::vector<Arc> arcs;
  };

  // An import that could not be followed.
  struct Gap {
    size_t node = 0;
    int line = 0;
    // The rest of a sentence about the file.
    std::string what;
    // An alias may lead to a project that nothing else shows a dependency on.
    bool may_leave_project = false;
  };

  // The files come first, sorted by path.
  std::vector<Node> nodes;
  std::vector<Gap> gaps;
  // Each pair of projects where a file of the first imports from the second.
  std::set<std::pair<size_t, size_t>> imports_between;
};

// Those of `wanted` that the tree lacks are taken to be there and empty, so that imports of a
// deleted file still lead to it.
FileGraph file_graph(const Workspace& workspace, const std::vector<Package>& packages,
                     const FileTree& tree, const std::vector<RepoPath>& wanted, ScanCache& cache);

}  // namespace testwake::sources
