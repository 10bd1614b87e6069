#pragma once

#include "testwake/model/file_tree.hpp"
#include "testwake/model/registry.hpp"
#include "testwake/sources/scan_cache.hpp"

namespace testwake::engine {

// Reads a registry, checks its types, and adds the command line's --ignore globs.
Registry load_registry(std::string_view content, const Strings& more_ignored,
                       bool for_tasks = false);

// The same for today's tree and for a commit's. Throws Error for a mistake in the registry.
// One that only serves to select by a change is given the `lockfiles` that have changed.
Workspace load_workspace(const FileTree& tree, const Registry& registry, sources::ScanCache& scans,
                         const std::optional<Strings>& lockfiles = std::nullopt);

}  // namespace testwake::engine
