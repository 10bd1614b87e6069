// What this machine remembers of an action's reads, whether or not its result can be stored.
#pragma once

#include "../lookup/keys.hpp"
#include "../lookup/read_states.hpp"
#include "../planning/read_selection.hpp"
#include "observation.hpp"
#include "testwake/policy/admit.hpp"

namespace testwake::engine {

// The reads of one attempt, as each basis of a record counts them.
struct Reads {
  // With those of its producers in place of their outputs.
  Observation folded;
  // Its own alone, with its producers' outputs as any other file. Nothing if it has no producers.
  std::optional<Observation> own;

  // Null if there is no such set.
  const ReadSet* set_for(Basis basis) const;
};

class Learner {
 public:
  Learner(Session& session, Fingerprinter& fingerprinter, const Plan& plan)
      : session_(session), fingerprinter_(fingerprinter), plan_(plan) {}

  // `run` is the action's own part.
  Reads learn(size_t action, const Result& result, const TracedRun& run);
  // `transparent` are the producers whose effects are all known, and whose outputs are whole.
  void note_unneeded_builds(size_t action, const TracedRun& run, const Reads& reads,
                            const policy::Evidence& evidence,
                            const std::vector<size_t>& transparent);
  void note_hidden_products(size_t producer);
  // This machine then knows what it would have learned from a run.
  void learn_from(size_t action, const RemoteHit& hit);

 private:
  void remember_sets(size_t action, const Reads& reads, const TracedRun& run);
  void remember_trigger_reads(size_t action, const ReadSet& made, RunEnding ending);

  Session& session_;
  Fingerprinter& fingerprinter_;
  const Plan& plan_;
};

}  // namespace testwake::engine
