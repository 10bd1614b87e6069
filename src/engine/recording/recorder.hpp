// Gathers the evidence on each attempt, and stores what the policy admits.
#pragma once

#include <mutex>

#include "../lookup/output_site.hpp"
#include "attempt.hpp"
#include "learning.hpp"
#include "testwake/cache/capture.hpp"
#include "testwake/fingerprint/secrets.hpp"
#include "testwake/policy/admit.hpp"
#include "unit_recorder.hpp"

namespace testwake::engine {

struct Ended {
  size_t action = 0;
  Attempt attempt;
  TracedRun run;
  // Null if nothing is known of what it left behind.
  std::shared_ptr<const Outputs> outputs;
  // A file that it changed and that git does not ignore.
  RepoPath changed_source;
  // Those of its producers, and of theirs in turn, whose effects are all known.
  std::vector<size_t> transparent;
  bool are_all_transparent = false;
  // Those whose files in temporary or cache folders it used.
  std::vector<size_t> with_hidden_products;
  // If all the tests of its process have passed together: what they left changed there.
  std::optional<std::vector<ProcessReport>> process_changes;
  // It has woken other tests, so nothing of it is stored before the run ends.
  bool is_held = false;
};

class Recorder {
 public:
  Recorder(Session& session, Fingerprinter& fingerprinter, const Plan& plan);

  struct Seen {
    // What it read beyond its declared inputs, as that is now.
    std::vector<SeenRead> reads;
    // None of that has been modified since it was read.
    bool is_as_read = false;
    // Without a cache, no build is left out.
    bool stands_without_builds = true;
  };
  // For a trace whose commands have ended, before anything else is done with it. Safe to call from
  // many threads.
  void complete(Trace& trace);
  Seen add(const Ended& ended);
  // For the attempt that was added last.
  void note_lack_of_producer(size_t action);
  // Nothing of its held attempt is stored.
  void drop(size_t action) { pending_.erase(action); }
  // Listed files that an action has written with the bytes that they had.
  void note_written_back(const std::vector<RepoPath>& files);
  // A check scans the whole tree, so results wait until one is cheap beside the time gone by.
  // `may_store` is asked only then.
  void store_if_due(const std::function<bool()>& may_store);
  void store_now() { store_pending(false); }
  // Adds to the outcome what was learned from tracing.
  void close(Outcome& outcome);
  // Safe to call from many threads.
  fingerprint::SecretMask mask();
  Outlines& outlines() { return fingerprinter_.outlines(); }

 private:
  struct Pending {
    Result result;
    std::shared_ptr<const Outputs> outputs;
    Reads reads;
    // By basis: what the reads gave when the attempt ended.
    std::array<std::optional<std::vector<SeenRead>>, kBases.size()> seen;
    UnitRecords units;
    policy::Evidence evidence;
    // What was modified while it ran.
    std::string modified;
    std::optional<std::vector<ProcessReport>> process_changes;
    bool is_held = false;
    // Those that its records name and the shared cache may lack.
    std::vector<Digest> outlines;
  };

  void withdraw_passes(size_t action, const Result& result);
  void note_opened_tests(const Ended& ended);
  void note_failure(const Fingerprint& fingerprint);
  policy::Evidence evidence_of(const Ended& ended, const Reads& reads) const;
  bool reads_dependency_sources(size_t action, const Reads& reads) const;
  void store_pending(bool is_last);
  std::vector<RepoPath> modified_files(const std::vector<size_t>& actions,
                                       std::set<RepoPath>& with_old_bytes);
  void store(size_t action, const Fingerprint& fingerprint, Pending pending, ReadStates& states);
  void publish(size_t action, cache::SharedPass pass, const Digest& rest, const Pending& pending,
               std::optional<Digest>& index);
  void warn_of_unstored(const Outcome& outcome) const;

  Session& session_;
  Fingerprinter& fingerprinter_;
  const Plan& plan_;
  OutputSite site_;
  Learner learner_;
  UnitRecorder units_;
  std::vector<bool> is_built_;
  std::map<size_t, Pending> pending_;
  std::set<RepoPath> written_back_;
  std::map<size_t, Strings> missing_inputs_;
  std::map<size_t, std::vector<FailureReads>> failure_reads_;
  std::vector<size_t> suspended_;
  double next_check_;
  std::mutex masking_;
  std::optional<fingerprint::SecretMask> mask_;
  std::optional<Digest> file_list_;
  // The actions that were not stored, by what was modified.
  std::map<std::string, Strings> unstored_;
};

}  // namespace testwake::engine
