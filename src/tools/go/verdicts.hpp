// Writes into the journal how the chosen packages' units have ended, and what code they ran.
#pragma once

#include "choice.hpp"
#include "summaries.hpp"

namespace testwake::tools::go {

// `outliner` is null if sources count by their bytes.
void report_verdicts(const ShimContext& shim, const Call& call, const std::vector<Chosen>& chosen,
                     const Summaries& summaries, const Outliner* outliner);

}  // namespace testwake::tools::go
