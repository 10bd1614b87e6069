// What `why` prints.
#pragma once

#include "testwake/model/plan.hpp"
#include "testwake/report/terminal.hpp"

namespace testwake::report {

void show_why(Terminal& terminal, const Plan& plan, size_t project, const Strings& about_cache);
void show_trails(Terminal& terminal, const std::vector<UnitTrail>& trails);

}  // namespace testwake::report
