// One machine's part of a run.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace testwake {

inline constexpr unsigned kMostShards = 1000;

struct Shard {
  // From 1.
  unsigned index = 0;
  unsigned count = 0;

  // "2/4".
  std::string describe() const { return std::to_string(index) + '/' + std::to_string(count); }
};

// One shard's part of a project that is split by unit.
struct UnitShare {
  Shard shard;
  // By a unit's file, else its name. Any other goes by a digest of that.
  std::map<std::string, unsigned, std::less<>> owners;

  unsigned owner_of(std::string_view file_or_name) const;
};

// Which files a run is about.
struct Snapshot {
  // Empty where there is none.
  std::string commit;
  // A digest of how the work tree differs from the commit.
  std::string tree;
};

// All but the shard's index is the same in every shard of one run.
struct Share {
  Shard shard;
  Snapshot snapshot;
  // A digest of which shard has which project, and of the tests' extra arguments.
  std::string split;
  // The id of the plan file; empty without one.
  std::string plan;
  // The shards to which the plan gives nothing, so that they need not start.
  std::vector<unsigned> idle;
};

}  // namespace testwake
