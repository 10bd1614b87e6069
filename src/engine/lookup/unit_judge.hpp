// Which recorded passes still hold, and the way from each of the others to what has changed.
#pragma once

#include "code_verdicts.hpp"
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

// What each would give now, in the order given. Empty for code, which goes by outlines.
std::vector<Digest> states_apart_from_code(ReadStates& states, const Project& project,
                                           const std::vector<SeenRead>& reads);

class UnitJudge {
 public:
  UnitJudge(const UnitRecords& records, const Digest& action_id, const Project& project,
            ReadStates& states);
  UnitJudge(const UnitJudge&) = delete;
  UnitJudge& operator=(const UnitJudge&) = delete;

  const UnitRecords& records() const { return records_; }
  const CodeJudge& code() const { return code_; }

  bool is_unchanged(std::uint32_t group) const {
    return to_changes_.end_of(group) == nullptr && code_verdicts_.holds(group);
  }
  bool holds(const UnitPass& pass) const {
    return is_unchanged(pass.group) && !load_checks_.passes.contains(&pass);
  }
  // It holds if outlines that only a run can make show that the code it ran is unchanged.
  bool is_undecided(std::uint32_t group) const;
  bool is_undecided(const UnitPass& pass) const { return is_undecided(pass.group); }
  const std::vector<RepoPath>& files_to_load() const { return load_checks_.files; }
  // These two are for a pass that does not hold.
  std::string reason_of(const UnitPass& pass) const;
  UnitTrail trail_of(const UnitPass& pass) const;
  // By read, and false for code.
  const std::vector<bool>& changed() const { return changed_; }
  // For each unit, its newest pass that holds, else that is undecided, else its newest. Sorted by
  // name.
  const std::vector<const UnitPass*>& best_passes() const { return best_; }
  // All that these groups need apart from code, as it is now. Sorted.
  std::vector<SeenRead> reads_of(std::vector<size_t> groups) const;

 private:
  std::vector<const UnitPass*> choose_passes() const;

  const UnitRecords& records_;
  ReadStates& states_;
  // By read.
  std::vector<Digest> now_;
  std::vector<bool> changed_;
  Trails to_changes_;
  CodeJudge code_;
  CodeVerdicts code_verdicts_;
  std::vector<const UnitPass*> best_;
  LoadChecks load_checks_;
  mutable std::map<const Read*, std::string> reasons_;
};

// The code that these groups need, joined.
ReadSet code_of(const UnitRecords& records, std::vector<size_t> groups);

UnitResult as_reused(const UnitPass& pass);
UnitResult as_running(const UnitPass& pass, std::string reason);

// Of those that `passes` name: the files that have no other unit than these.
std::vector<RepoPath> complete_files(const std::vector<const UnitPass*>& passes);

// "src/a.py changed", or what else is true of that kind of read.
std::string describe_change(const Read& read, ReadStates& states);

}  // namespace testwake::engine
