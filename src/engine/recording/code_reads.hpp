// What a run's adapter has said of the code that tests loaded and ran.
#pragma once

#include <map>
#include <set>

#include "testwake/base/path.hpp"
#include "testwake/model/trace.hpp"

namespace testwake::engine {

struct CodeReads {
  // By file: the contexts that have read it only to load it.
  std::map<RepoPath, std::set<Context>> loaders;
  // Each of the kind Code.
  std::vector<std::pair<Context, Read>> uses;

  // Whether this use of a file's content is answered for by its outline.
  bool answers_for(const RepoPath& file, const Use& use) const {
    const auto own = loaders.find(file);
    if (own == loaders.end()) return false;
    // A runner looks at a source to find it, and to check its cache.
    const bool is_runners_look = use.way == Use::Way::Probe &&
                                 (use.in_runner || use.claimed || use.context == kServingContext);
    return is_runners_look || own->second.contains(use.context);
  }
};

}  // namespace testwake::engine
