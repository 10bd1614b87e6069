#pragma once

#include <functional>

#include "testwake/engine/session.hpp"
#include "testwake/model/spread.hpp"

namespace testwake::engine {

struct FoundChanges {
  ChangeSet set;
  // Null where there is no base.
  std::function<FileTree()> earlier_tree;
  // Selection fills it in, for Request::wants_spread.
  Spread spread;
};

// From the base to Request::commit. Throws Error.
std::vector<Change> committed_changes(const Session& session);

FoundChanges find_changes(const Session& session);

}  // namespace testwake::engine
