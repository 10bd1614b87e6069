#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/git/identity.hpp"
#include "testwake/schedule/locks.hpp"

namespace testwake::engine {

// A repository's worktrees and clones use the same ports and databases, so they share its locks.
inline schedule::LockScope lock_scope(const Session& session) {
  const Place& place = session.place;
  return {place.root, [&place] {
            const auto& repository = place.checkout.repository;
            return repository ? git::identity_of(*repository) : place.root;
          }};
}

}  // namespace testwake::engine
