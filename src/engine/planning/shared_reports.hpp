// Several projects' tests may write one file, as the members of a batch do with its report.
#pragma once

#include "testwake/model/plan.hpp"

namespace testwake::engine {

// Lets one replayed test restore such a file, and none if they differ on its bytes or a member of
// the batch has to run. Any one version would then be the report of only a part of this run.
void settle_shared_reports(Plan& plan);

}  // namespace testwake::engine
