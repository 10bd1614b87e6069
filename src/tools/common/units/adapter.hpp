// What adapters share.
#pragma once

#include "../../tool.hpp"

namespace testwake::tools {

// Those of every tool.
const std::vector<Adapter>& adapters();

// A file's name and content. `#include "NAME_plugins.inc"` gives those of NAME/plugins.
using Plugin = std::pair<std::string_view, std::string_view>;

void unpack_plugins(std::span<const Plugin> plugins, const std::string& folder);
// Puts `folder` first in a list such as PATH, also where the line sets that variable itself.
void lead_search_path(const std::string& variable, const std::string& folder,
                      process::ShellRun& run);

}  // namespace testwake::tools
