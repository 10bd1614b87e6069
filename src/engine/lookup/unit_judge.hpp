// Which recorded passes still hold, and the way from each of the others to what has changed.
#pragma once

#include "read_states.hpp"
#include "testwake/model/unit_records.hpp"

namespace testwake::engine {

// What a project's unit records are kept under: all of its key but the files.
Digest unit_action_id(const Project& project, const Fingerprint& fingerprint);

// As records hold a state. Only someone who knows the action ID can test a guess at a file's bytes.
Digest recorded_state(const Digest& action_id, const Digest& state);

ProcessChange recorded_change(const Digest& action_id, const ProcessReport& report);

// This machine's records, and then the shared cache's. One for each action ID.
std::vector<UnitRecords> find_unit_records(const Session& session, ReadLists& lists,
                                           const std::vector<Digest>& action_ids);

// The shortest way from each group to any of some reads.
class Trails {
 public:
  // `is_wanted` is by read.
  Trails(const UnitRecords& records, const std::vector<bool>& is_wanted);

  // Null if the group reaches none.
  const Read* end_of(std::uint32_t group) const;
  // The groups on the way, for a person to read.
  Strings chain_from(std::uint32_t group) const;

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  const UnitRecords& records_;
  std::vector<std::uint32_t> next_;
  std::vector<std::uint32_t> read_;
};

class UnitJudge {
 public:
  UnitJudge(const UnitRecords& records, const Digest& action_id, const Project& project,
            ReadStates& states);

  bool holds(const UnitPass& pass) const { return to_changes_.end_of(pass.group) == nullptr; }
  const Trails& to_changes() const { return to_changes_; }
  // By read.
  const std::vector<bool>& changed() const { return changed_; }
  // For each unit, its newest pass that holds, else its newest. Sorted by name.
  std::vector<const UnitPass*> best_passes() const;
  // All that these groups need, as it is now. Sorted.
  std::vector<SeenRead> reads_of(std::vector<size_t> groups) const;

 private:
  const UnitRecords& records_;
  // By read.
  std::vector<Digest> now_;
  std::vector<bool> changed_;
  Trails to_changes_;
};

// Of those that `passes` name: the files that have no other unit than these.
std::vector<RepoPath> complete_files(const std::vector<const UnitPass*>& passes);

// "src/a.py changed", or what else is true of that kind of read.
std::string describe_change(const Read& read, ReadStates& states);

}  // namespace testwake::engine
