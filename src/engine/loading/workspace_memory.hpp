// A workspace follows from the files' paths, the content of those that discovery read, and what the
// others import and point at. While those stay as they were, the one from an earlier run stands.
#pragma once

#include "testwake/engine/session.hpp"

namespace testwake::engine {

// As load_workspace. `name` tells apart the trees that one run loads.
Workspace remembered_workspace(const StateFolder& state, std::string_view name,
                               const FileTree& tree, const Registry& registry,
                               sources::ScanCache& scans);

}  // namespace testwake::engine
