// A selection and its split, made once and handed to every shard. docs/schemas/plan-file.json has
// the format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "testwake/base/text.hpp"
#include "testwake/model/changes.hpp"
#include "testwake/model/shard.hpp"

namespace testwake::ci {

using UnitOwners = decltype(UnitShare::owners);

struct PlannedProject {
  std::string name;
  bool selected = false;
  std::string reason;
  unsigned shard = 1;
  // As expected; 0 for one that has nothing to run.
  std::uint64_t milliseconds = 0;
  // Set if every shard runs a part of it.
  std::optional<UnitOwners> units;
};

struct PlanFile {
  Snapshot snapshot;
  // A digest of the projects and their commands, which the list below follows.
  std::string workspace;
  unsigned shards = 1;
  ChangeSet changes;
  std::vector<PlannedProject> projects;
  // Where it was read from.
  std::string source;

  // A digest of its content.
  std::string id() const;
  // The first shard, and each that has a selected project.
  std::vector<unsigned> busy_shards() const;
};

std::string write_plan_file(const PlanFile& plan);
// Throws Error for a file that is missing, damaged or of another version.
PlanFile read_plan_file(const std::string& file);

}  // namespace testwake::ci
