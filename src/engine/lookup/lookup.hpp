// Finds the records that match an action, and asks the policy what they mean.
//
// A lookup has two steps: from a command to the sets of reads that it has made, and from what one
// of those would give now to a result.
#pragma once

#include "keys.hpp"
#include "output_site.hpp"
#include "read_states.hpp"
#include "testwake/model/trace.hpp"

namespace testwake::engine {

inline constexpr std::string_view kSharedNote = "from the shared cache";

// True for the project's `audit` share of the calls.
bool is_drawn_for_audit(const Session& session, const Project& project);

// Why these commands of a project are not traced; empty if they are.
std::string untraced_reason(const Session& session, const Project& project,
                            const std::vector<Command>& commands);

policy::Options options_for(const Session& session, const Plan& plan, size_t action);

// An attempt of this run that turned out to read what a build makes.
struct HeldAttempt {
  Result result;
  std::vector<SeenRead> reads;
  std::shared_ptr<const Outputs> outputs;
  std::shared_ptr<const Trace> trace;
};

struct Question {
  size_t action = 0;
  policy::Producers producers = policy::Producers::Pending;
  policy::Producers learned_producers = policy::Producers::Pending;
  // Of the outputs of its declared producers, and of theirs in turn.
  Digest producer_outputs;
  bool learned_are_stale = true;
  // Its outputs could not be restored, so no record is asked for again.
  bool must_run = false;
  const HeldAttempt* held = nullptr;
};

// It remembers what it has looked at, so one serves one moment.
class Lookup {
 public:
  Lookup(const Session& session, Fingerprinter& fingerprinter, Plan& plan);

  // Does on all cores what ask() would first do for each of these actions.
  void read_ahead(const std::vector<size_t>& actions);
  // Completes the action's decision, from the local cache and from what fetch() has brought.
  policy::Verdict::Kind ask(const Question& question);
  // Asks the shared cache about all at once. False if no pass there matches.
  bool fetch(const std::vector<Question>& questions);
  // For the last answer to each question: fetches the logs of shared passes, and looks up units.
  void finish();

 private:
  struct Match {
    policy::Record record;
    Result result;
    std::shared_ptr<const Outputs> outputs;
    // Why they cannot be restored.
    std::string trouble;
    std::optional<RemoteHit> remote_hit;
    Digest shared_log;
  };
  struct Asked {
    policy::Facts facts;
    policy::Options options;
    Digest producer_outputs;
    std::vector<Match> matches;
    Digest shared_log;
  };

  Asked& prepare(const Question& question);
  static policy::Record record_of(const Match& match, const Asked& asked);
  bool may_have_records(Basis basis, size_t action, const Asked& asked) const;
  void find_local(size_t action, const cache::KnownReads& known, Asked& asked);
  const cache::KnownReads& known_reads(size_t action);
  Digest key_for(size_t action, Basis basis, const ReadSet& reads);
  std::optional<Match> local_match(size_t action, Basis basis, const ReadSet& reads,
                                   const Digest& key) const;
  std::optional<Match> shared_match(size_t action, Basis basis, const cache::SharedPass& pass);
  // Each action with the reads of the latest pass on its inputs, if there is one.
  void explain_shared_misses(const std::map<size_t, ReadSet>& missed);
  void name_the_cause(size_t action);
  bool covers_trigger_reads(size_t action, const ReadSet& reads, unsigned oldest) const;
  void check_outputs(size_t action, Match& match) const;
  void apply(size_t action, const policy::Verdict& verdict, Asked& asked);
  void compare_with_last_run(size_t action, const policy::Options& options);

  const Session& session_;
  Fingerprinter& fingerprinter_;
  Plan& plan_;
  ReadStates states_;
  OutputSite site_;
  // By action, from read_ahead(): the key of its newest set of reads, and what that matches.
  struct Ahead {
    std::optional<cache::KnownReads> known;
    Digest key;
    std::optional<Match> match;
  };
  std::map<size_t, Ahead> ahead_;
  std::map<size_t, Asked> asked_;
  std::map<size_t, std::vector<Match>> fetched_;
};

}  // namespace testwake::engine
