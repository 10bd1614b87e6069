// Gathers the facts for policy/wake.hpp, and keeps track of who has woken whom.
#pragma once

#include "invocation.hpp"
#include "left_files.hpp"

namespace testwake::engine {

// A test that was skipped, wholly or in part, and has to be decided again.
struct Woken {
  std::string reason;
  // No record may answer for it or for its units.
  bool must_run = false;
};

class Waking {
 public:
  Waking(const Session& session, Fingerprinter& fingerprinter, const Plan& plan)
      : session_(session),
        fingerprinter_(fingerprinter),
        plan_(plan),
        left_files_(session, fingerprinter, plan) {}

  // Before anything runs: wakes the members that leave settings in a process which is to start.
  void wake_companions();
  // Around each round in which something runs.
  void begin_round();
  void end_round();
  // Whether end_round() would wake a test. Any pass of the round may then have to be dropped.
  bool is_due_at_end_of_round() { return left_files_.has_changed_list(); }
  bool has_woken() const { return !woken_.empty(); }
  // Before the endings are recorded. It may hold their passes back, or take some away.
  void review(const Invocation& invocation, std::vector<Ended>& endings);
  // By action. Those that have failed in the meantime are left as they are.
  std::map<size_t, Woken> take_woken(const Outcome& outcome);
  // The actions whose passes must not be stored, since what they woke has not passed.
  std::vector<size_t> distrusted(const Outcome& outcome) const;

 private:
  // The last record of a process, and the action ID that its digests are made with.
  struct Recorded {
    Digest action_id;
    ProcessRecord record;
  };

  bool takes_part(size_t action) const;
  bool may_wake(size_t action) const;
  bool is_skipped(size_t action) const;
  void wake(size_t action, const Woken& woken);
  Recorded recorded_by(const std::vector<size_t>& actions) const;
  std::optional<size_t> owner_of(const RepoPath& place, const std::vector<size_t>& members) const;
  std::vector<ProcessReport> news_in(const Invocation& invocation,
                                     const std::vector<Ended>& endings,
                                     const std::vector<size_t>& members) const;
  void review_process(const Invocation& invocation, std::vector<Ended>& endings);
  void review_loads(const Invocation& invocation, const std::vector<Ended>& endings);
  void review_files(const Invocation& invocation);
  void distrust_maker(const RepoPath& maker, const std::vector<size_t>& members,
                      std::vector<Ended>& endings) const;

  const Session& session_;
  Fingerprinter& fingerprinter_;
  const Plan& plan_;
  LeftFiles left_files_;
  std::map<size_t, Woken> woken_;
  std::set<size_t> woken_before_;
  std::vector<size_t> ran_in_round_;
  // By action: the new changes of an attempt that had left some tests out.
  std::map<size_t, std::vector<ProcessReport>> unconfirmed_changes_;
  // By action: those that have to pass before its own pass is stored.
  std::map<size_t, std::set<size_t>> waits_for_;
  // They would have woken a test that the request rules out.
  std::set<size_t> unconfirmed_;
};

}  // namespace testwake::engine
