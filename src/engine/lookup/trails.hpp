// Walks over the graph of what units read, backward from some of the reads.
#pragma once

#include "testwake/model/unit_records.hpp"

namespace testwake::engine {

// By group: those that need it.
using GroupUsers = std::vector<std::vector<std::uint32_t>>;
GroupUsers users_of_groups(const UnitRecords& records);
// By read: whether one of the groups needs it.
std::vector<bool> reads_needed_by(const UnitRecords& records, std::vector<size_t> groups);

// The shortest way from each group to any of some reads.
class Trails {
 public:
  // `is_wanted` is by read.
  Trails(const UnitRecords& records, const std::vector<bool>& is_wanted);

  // Null if the group reaches none.
  const Read* end_of(std::uint32_t group) const;
  // The same as an index into the reads, for a group that does reach one.
  std::uint32_t index_of_end(std::uint32_t group) const { return read_[group]; }
  // The groups on the way, for a person to read.
  Strings chain_from(std::uint32_t group) const;

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  const UnitRecords& records_;
  std::vector<std::uint32_t> next_;
  std::vector<std::uint32_t> read_;
};

// Answers 64 questions in one walk. By group: the bits of all the reads that it reaches.
std::vector<std::uint64_t> bits_reached(const UnitRecords& records, const GroupUsers& users,
                                        const std::vector<std::uint64_t>& by_read);

}  // namespace testwake::engine
