// The two-step lookup: from a command to the sets of reads that it has made, and from what one of
// those would give now to a result.
#pragma once

#include "read_states.hpp"

namespace testwake::engine {

inline constexpr std::string_view kSharedNote = "from the shared cache";

Strings differing_names(const NamedDigests& one, const NamedDigests& other);

// True that share of the time.
bool is_drawn(double share);

// Why these commands of a project are not watched; empty if they are.
std::string untraced_reason(const Session& session, const Project& project,
                            const std::vector<Command>& commands);

// A result from a run under other limits may not be what this run would see.
bool satisfies_limits(const Result& cached, const Request& request, const Project& project);

// What the shared cache keeps a project's reusable passes under.
inline Digest reuse_subject(const Fingerprint& fingerprint) { return reuse_key(fingerprint, {}); }

class Lookup {
 public:
  Lookup(const Session& session, Fingerprinter& fingerprinter, bool replays)
      : session_(session),
        fingerprinter_(fingerprinter),
        states_(session, fingerprinter),
        replays_(replays) {}

  // A selected project that has tests.
  struct Open {
    const Project* project;
    Decision* decision;
  };

  // Completes their decisions: from the local cache, and then all at once from the shared one.
  void decide(const std::vector<Open>& open);

 private:
  struct Question {
    const Project* project;
    Decision* decision;
    bool for_reuse;
  };

  void ask_local_cache(const Project& project, Decision& decision);
  std::optional<Result> first_answer(const Project& project, const Digest& subject,
                                     const std::vector<Digest>& keys) const;
  std::optional<Result> copy_of_shared_pass(const Digest& subject, const Digest& key) const;
  bool may_reuse(const Project& project) const;
  void offer_reuse(const Project& project, Result passed, Decision& decision) const;
  void consider_reuse(const Project& project, const std::vector<ReadSet>& sets, Decision& decision);
  void compare_with_last_run(const Project& project, Decision& decision) const;

  void ask_shared_cache(const std::vector<Open>& open);
  const cache::SharedPass* take_shared_pass(const Question& question,
                                            const std::vector<cache::SharedPass>& passes);
  bool covers_local_reads(const Question& question, const cache::SharedPass& pass) const;

  const Session& session_;
  Fingerprinter& fingerprinter_;
  ReadStates states_;
  bool replays_;
};

}  // namespace testwake::engine
