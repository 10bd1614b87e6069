// What a project's units read when they passed.
//
// Units share most of what they read, so the reads form a graph: a group for each module, fixture
// and unit, and one for all that a run shares. Every walk over it is linear in its size.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "testwake/base/path.hpp"
#include "testwake/base/text.hpp"
#include "testwake/model/reads.hpp"
#include "testwake/model/units.hpp"

namespace testwake {

struct ReadGroup {
  // As the runner's adapter calls it, such as "module shop.cart". Empty for what a run shares.
  std::string name;
  // Into UnitRecords::reads and UnitRecords::groups.
  std::vector<std::uint32_t> reads;
  std::vector<std::uint32_t> needs;
};

struct UnitPass {
  std::string name;
  RepoPath file;
  // Of the names of all the units that its file had.
  Digest siblings;
  std::uint32_t group = 0;
  bool skipped = false;
  double seconds = 0;
  std::int64_t stored_ns = 0;
  // Its runner gave it a process or a module registry of its own.
  bool is_isolated = false;
  // Names the file that its adapter left for the runs that reuse it. Empty if there is none.
  Digest attachment;
  // It is from the shared cache. This is not stored.
  bool is_remote = false;
};

struct UnitRecords {
  std::vector<SeenRead> reads;
  std::vector<ReadGroup> groups;
  // Newest first. A unit may have several, as from other branches.
  std::vector<UnitPass> passes;
  // The units that have not passed since they last failed here.
  std::set<std::string, std::less<>> failed;
  ProcessRecord process;

  // By group: whether one of `starts` needs it.
  std::vector<bool> needed_by(std::vector<size_t> starts) const;
  // Its passes come after those that are here, but for units that have failed here.
  void add_older(const UnitRecords& older);
  // Keeps the newest passes that fit, and only what those need.
  void compact();
};

// For UnitPass::siblings.
Digest digest_of_units(Strings names);

}  // namespace testwake
