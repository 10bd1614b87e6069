// Stores results, once it is sure that their inputs held still.
#pragma once

#include <map>

#include "../lookup/read_states.hpp"
#include "../running/launcher.hpp"
#include "../selection/read_selection.hpp"
#include "neighbours.hpp"
#include "observation.hpp"
#include "testwake/fingerprint/secrets.hpp"
#include "unit_recorder.hpp"

namespace testwake::engine {

class Recorder {
 public:
  Recorder(Session& session, Fingerprinter& fingerprinter, const Plan& plan);

  void add(size_t project, const Attempt& attempt, const TracedRun& run);
  // A check scans the whole tree, so results wait until one is cheap beside the time gone by.
  void store_if_due();
  // Adds to the outcome what was learned from watching.
  void close(Outcome& outcome);
  const fingerprint::SecretMask& mask();

 private:
  struct Pending {
    Result result;
    Observation observation;
    std::shared_ptr<const UnitEvidence> evidence;
    UnitRecords units;
  };

  struct Ended {
    size_t project;
    Attempt attempt;
    TracedRun run;
  };

  void learn_or_wait(Ended ended);
  void learn(const Ended& ended);
  void withdraw_passes(size_t project, const Result& result);
  Observation learn_reads(size_t project, const Result& result, const TracedRun& run);
  void remember_reads(const Project& project, const Observation& observation, const TracedRun& run);
  void remember_trigger_reads(const Project& project, const ReadSet& made, RunEnding ending);
  void note_failure(const Fingerprint& fingerprint);
  void keep_remote_hit(const Project& project, const RemoteHit& borrowed, Result result);
  void store_pending();
  void store(size_t project, const Fingerprint& fingerprint, Pending pending, ReadStates& states);

  Session& session_;
  Fingerprinter& fingerprinter_;
  const Plan& plan_;
  UnitRecorder units_;
  Neighbours neighbours_;
  // Passes, by the neighbour whose tests they wait for.
  std::multimap<size_t, Ended> waiting_;
  std::map<size_t, Pending> pending_;
  std::map<size_t, Strings> undeclared_;
  std::vector<size_t> suspended_;
  double next_check_;
  std::optional<fingerprint::SecretMask> mask_;
  std::optional<Digest> file_list_;
  // The projects that were not stored, by what moved.
  std::map<std::string, Strings> unstored_;
};

}  // namespace testwake::engine
