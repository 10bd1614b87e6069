// Files in the work tree that testwake itself is writing, or wrote. They are neither changes nor
// inputs.
#pragma once

#include "testwake/engine/session.hpp"

namespace testwake::engine {

// Paths from the checkout's top.
Strings find_own_output(const git::Checkout& checkout, const Request& request,
                        const std::string& cache_folder);

// Lets later runs know the files again, for as long as nothing else writes them.
void remember_own_output(const git::Checkout& checkout, const graph::InputGraph& graph);

}  // namespace testwake::engine
