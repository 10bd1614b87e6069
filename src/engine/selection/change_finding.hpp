#pragma once

#include <functional>

#include "testwake/engine/session.hpp"
#include "testwake/git/base.hpp"

namespace testwake::engine {

struct FoundChanges {
  ChangeSet set;
  // Null where there is no base.
  std::function<FileTree()> earlier_tree;
};

// It uses only the session's request, purpose, environment and place.
std::shared_future<git::FoundBase> seek_base(const Session& session);

// For --fetch. A failure is a warning, since a run without a base selects everything.
void fetch_missing_history(const git::Location& location, const Request& request,
                           const Environment& environment, const Registry& registry);

// From the base to Request::commit. Throws Error.
std::vector<Change> committed_changes(const Session& session);

FoundChanges find_changes(const Session& session);

}  // namespace testwake::engine
