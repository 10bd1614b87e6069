// Dividing one file among the projects.
#pragma once

#include <optional>

#include "../../tool.hpp"
#include "readers.hpp"
#include "testwake/model/project_index.hpp"

namespace testwake::tools {

// The projects, and what is known of them.
struct Audience {
  const std::vector<Project>& projects;
  ProjectIndex index;
  const Strings& known_types;
};

// By a project's position.
using Shares = std::vector<std::pair<size_t, Resolution>>;

// The projects' resolutions of the file. Nothing if no project uses it: it may then be data.
std::optional<Shares> shares_of(Lock lock, const Source& source, const Tool& tool,
                                const Audience& audience);

}  // namespace testwake::tools
