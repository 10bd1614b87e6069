#include "testwake/policy/wake.hpp"

#include <algorithm>

namespace testwake::policy {

bool wakes_reader(Read::Kind kind, const Disturbance& disturbance) {
  using Kind = Read::Kind;
  if (kind == Kind::Output || disturbance.is_as_recorded) return false;
  const bool sees_only_names = kind == Kind::Presence || kind == Kind::Names ||
                               kind == Kind::ListedNames || kind == Kind::Search;
  return disturbance.came_or_went || (disturbance.rewritten && !sees_only_names);
}

// Whoever comes first fills a cache, and in a part of the suite that is another test.
bool is_new(const ProcessChange& seen, std::span<const ProcessChange> recorded) {
  return std::none_of(recorded.begin(), recorded.end(), [&](const ProcessChange& known) {
    return seen.is_setting ? known == seen : known.digest == seen.digest;
  });
}

bool has_gone(const ProcessChange& recorded, bool maker_ran, std::span<const ProcessChange> seen) {
  return recorded.is_setting && maker_ran && is_new(recorded, seen);
}

bool runs_along(const ProcessChange& recorded) { return recorded.is_setting; }

Sequel sequel_of(const SharedProcess& process) {
  if (!process.changed_in_a_new_way) return Sequel::Nothing;
  if (!process.passed) return Sequel::DistrustMakers;
  if (!process.left_some_out) return Sequel::RecordChanges;
  return process.may_run_the_rest ? Sequel::RunAllTogether : Sequel::DistrustMakers;
}

}  // namespace testwake::policy
