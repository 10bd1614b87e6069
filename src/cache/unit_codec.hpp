// Unit records as bytes, in the local cache (as one zstd frame) and in the shared one (in an
// Envelope).
//
//   records = sealed "testwake unit records 1": the project's name, or nothing if shared; then four
//             lists, each after its length: reads, groups, passes, and the names of failed units;
//             then the ProcessRecord
//   read    = path, kind, state
//   group   = name, reads, needs; each of the two is a text of 4-byte little-endian indexes
//   pass    = the stored fields of UnitPass, with its time in microseconds
#pragma once

#include "testwake/model/unit_records.hpp"

namespace testwake::cache {

// Room for about a million units.
inline constexpr size_t kLargestUnitRecords = 256U << 20U;

Digest name_of_units(const Digest& action_id);
std::string encode(const UnitRecords& records, std::string_view project);
// Nothing for a wrong byte, a malformed read or an index that leads nowhere.
std::optional<UnitRecords> decode_unit_records(std::string_view bytes);
std::string project_of_unit_records(std::string_view bytes);

}  // namespace testwake::cache
