// What the shared cache is told of a key, so that another machine can say why it missed.
#pragma once

#include "testwake/cache/shared_cache.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

cache::KeyOutline outline_of(const Fingerprint& fingerprint, const NamedDigests& variables);

struct OutlineDifferences {
  bool in_files = false;
  // In words.
  Strings others;
};

OutlineDifferences differences_from(const cache::KeyOutline& theirs, const Fingerprint& fingerprint,
                                    const NamedDigests& variables);

}  // namespace testwake::engine
