// Dividing one large project among all shards, by the files of its units.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

// By a unit's file, else its name.
using UnitWeights = std::map<std::string, std::uint64_t>;

// Whether its `unit` and its runner allow that. Every shard gives the same answer.
bool can_be_divided(const Session& session, const Project& project);
// Its test files by their names, each with an even part of `total`.
UnitWeights guessed_weights(const Project& project, std::uint64_t total);
// In milliseconds, of the units that are not known to be reused. Empty if none has been timed.
UnitWeights timed_weights(const UnitPlan* plan, const std::vector<UnitResult>& reported);
// The heaviest goes to the lightest shard. Adds to `loads`.
ci::UnitOwners divide(const UnitWeights& weights, std::vector<std::uint64_t>& loads);

}  // namespace testwake::engine
