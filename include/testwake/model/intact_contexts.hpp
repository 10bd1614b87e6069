// Keyed contexts: parts of a unit that depend only on their reads and on a key, such as the digest
// of a test program. While the reads hold, an adapter that comes to the same key need not run the
// unit, though other inputs of it have changed.
#pragma once

#include <map>

#include "testwake/model/unit_records.hpp"

namespace testwake {

// A keyed context is named by its unit's context, this sign and the key.
inline constexpr std::string_view kKeySign = " #=";
inline constexpr size_t kKeyDigits = 32;

// The unit's context; empty if `context` is not keyed.
std::string_view unit_of_keyed(std::string_view context);
// The keyed groups that are parts of the pass's own unit.
std::vector<std::uint32_t> keyed_groups_of(const UnitRecords& records, const UnitPass& pass);

struct IntactContexts {
  UnitRecords records;
  // Groups by name: of the units that are reused, and of those with a changed input.
  std::map<std::string, std::uint32_t, std::less<>> of_reused;
  std::map<std::string, std::uint32_t, std::less<>> of_others;
  // Of the latter, those that hold if the run's outlines show that their code is unchanged.
  std::map<std::string, std::uint32_t, std::less<>> undecided;

  // Gives the groups of these names in `newer` the reads that they had here.
  void copy_to(UnitRecords& newer, Strings names) const;
};

}  // namespace testwake
