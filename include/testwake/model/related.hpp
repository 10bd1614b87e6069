// The test files that reach some files.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "testwake/model/workspace.hpp"

namespace testwake {

// What `related` is asked about.
struct AskedFiles {
  // Sorted, with folders spelled out.
  std::vector<RepoPath> files;
  // Of those that were named only as FILE:LINE.
  std::map<RepoPath, std::vector<unsigned>> lines;
};

struct Related {
  // A file on the way from a test. Chains share their ends, which keeps them linear.
  struct Hop {
    Origin place;
    // How it leads to the next, such as "imports". Empty for the last.
    std::string how;
    std::optional<size_t> next;
  };

  struct Test {
    RepoPath file;
    std::optional<size_t> project;
    bool from_records = false;
    // Why it is listed though no sure chain leads to the files; else empty.
    std::string widened;
    size_t first_hop = 0;
    // No import can be what leads there, so a record may show that nothing does.
    bool yields_to_record = false;
  };

  // The files reach it, and none of its files is known to be a test.
  struct WholeProject {
    size_t project = 0;
    std::string reason;
  };

  // What was asked about, with folders spelled out. These two are sorted by path.
  std::vector<RepoPath> files;
  std::vector<Test> tests;
  std::vector<WholeProject> whole_projects;
  std::vector<Hop> hops;

  std::vector<const Hop*> chain_of(const Test& test) const;
  // "a.test.js:1 imports a.js", for each step.
  Strings describe_chain(const Test& test) const;
};

}  // namespace testwake
