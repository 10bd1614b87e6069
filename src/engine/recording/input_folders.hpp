#pragma once

#include "observation.hpp"

namespace testwake::engine {

// The folders in which these projects have inputs or have read, and those above them.
git::FolderTest folders_of_inputs(const Session& session, const std::vector<size_t>& projects,
                                  const std::vector<const Observation*>& observations);

}  // namespace testwake::engine
