#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/fingerprint/secrets.hpp"

namespace testwake::engine {

// Those of the environment and of the workspace's `.env*` and `*.env` files. `searches_ignored`
// adds the other git-ignored env files, which takes longer and is needless for output that was
// masked when stored.
fingerprint::SecretMask find_secrets(const Session& session, bool searches_ignored = true);

}  // namespace testwake::engine
