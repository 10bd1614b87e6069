// The keys that records are stored under.
#pragma once

#include "testwake/engine/fingerprinter.hpp"
#include "testwake/policy/decide.hpp"

namespace testwake::engine {

using Basis = policy::Record::Basis;
inline constexpr std::array kBases{Basis::Inputs, Basis::Outputs, Basis::Reads};

// All of a key but the reads. The shared cache keeps an action's passes under it. Empty if the
// action can have no record on that basis.
Digest key_without_reads(Basis basis, const Fingerprint& fingerprint);
Digest key_with_reads(Basis basis, const Fingerprint& fingerprint,
                      const std::vector<SeenRead>& reads);
// What stands for the reads of an action with `trace = false`.
const ReadSet& reads_of_untraced();
// For a record whose outputs serve only the checkout at `top`.
Digest key_in_checkout(const Digest& key, std::string_view top);
// What the sets of reads that an action has made are kept under.
Digest command_key(const Session& session, const Action& action);

// What an action's last record on another basis than its inputs is kept under, to explain a miss.
ActionId id_on(Basis basis, ActionId action);
inline constexpr std::string_view kOwnKeyPart = "own key";

// Whether a key made from `reads` changes with what `read` gives.
bool covers(const ReadSet& reads, const Read& read);

// Of an action's key since its last run, without its reads.
Strings parts_that_differ(const cache::LastRun& last, const Fingerprint& now);
Strings differing_names(const NamedDigests& one, const NamedDigests& other);

}  // namespace testwake::engine
