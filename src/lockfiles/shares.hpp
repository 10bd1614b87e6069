// Dividing one file among the projects.
#pragma once

#include <optional>

#include "readers.hpp"
#include "testwake/model/project_index.hpp"

namespace testwake::lockfiles {

// The projects, and what is known of them.
struct Audience {
  const std::vector<Project>& projects;
  ProjectIndex index;
  const Strings& known_types;
};

// By a project's position.
using Shares = std::vector<std::pair<size_t, Resolution>>;

// The projects' resolutions of the file. Nothing if no project uses it: it may then be data.
std::optional<Shares> shares_of(Lock lock, const Source& source, std::string_view type,
                                const Audience& audience);

}  // namespace testwake::lockfiles
