// What the shared cache is told of a key, so that another machine can say why it missed.
#pragma once

#include "testwake/cache/shared_cache.hpp"
#include "testwake/model/plan.hpp"

namespace testwake::engine {

// `reads` are those beyond the declared inputs.
cache::KeySummary summary_of(const Fingerprint& fingerprint, const NamedDigests& variables,
                             const std::vector<SeenRead>& reads);

struct SummaryDifferences {
  bool in_files = false;
  // In words.
  Strings others;
};

// `reads` are those of their pass, as they are here. Empty if no pass has these inputs.
SummaryDifferences differences_from(const cache::KeySummary& theirs, const Fingerprint& fingerprint,
                                    const NamedDigests& variables,
                                    const std::vector<SeenRead>& reads);

}  // namespace testwake::engine
