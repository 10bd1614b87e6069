// Files that toolchains read and rewrite on every run. Recording them would end all hits.
#pragma once

#include <string>
#include <string_view>

#include "testwake/model/file_tree.hpp"
#include "testwake/model/trace.hpp"

namespace testwake::trace {

// Judges this path alone, not the folders above it. What git lists is never tool state.
ToolState tool_state_of(const FileTree& tree, std::string_view path, const std::string& on_disk);
inline bool is_tool_state(const FileTree& tree, std::string_view path, const std::string& on_disk) {
  return tool_state_of(tree, path, on_disk) != ToolState::None;
}

// For a name in a folder of installed packages: whether a tool keeps a cache there.
bool is_cache_among_packages(std::string_view name);
// For a path among installed packages: whether it is a hidden folder that their manager does not
// keep, so that a generator has made it and no key covers it.
bool is_generated_among_packages(const std::string& on_disk);
// Whether a path lies in a cache that is known to hold no product of a build.
bool is_in_named_cache(std::string_view file);

// Manifests, lockfiles and settings, which toolchains read in every project that they know of.
bool is_toolchain_file(std::string_view name);

}  // namespace testwake::trace
