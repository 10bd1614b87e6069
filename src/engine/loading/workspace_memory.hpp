// A workspace follows from the files' paths, the content of those that discovery read, and what the
// others import and point at. While those stay as they were, the one from an earlier run stands.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/model/changes.hpp"

namespace testwake::engine {

// As load_workspace. `name` tells apart the trees that one run loads.
Workspace remembered_workspace(const StateFolder& state, std::string_view name,
                               const FileTree& tree, const Registry& registry,
                               sources::ScanCache& scans,
                               const std::optional<Strings>& lockfiles = std::nullopt);

// Whether the workspace that was loaded from `loaded`, and that stands for `before`, also stands
// for `after`. `changes` lie between those two.
bool stands_after(const FileTree& loaded, const FileTree& before, const FileTree& after,
                  const std::vector<Change>& changes);

}  // namespace testwake::engine
