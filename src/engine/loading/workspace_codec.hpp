#pragma once

#include "testwake/model/workspace.hpp"

namespace testwake::engine {

// For the very program that wrote it.
std::string encode(const Workspace& workspace);
std::optional<Workspace> decode_workspace(std::string_view bytes);

}  // namespace testwake::engine
