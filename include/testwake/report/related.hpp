// What `related` prints.
#pragma once

#include "testwake/model/related.hpp"
#include "testwake/report/terminal.hpp"

namespace testwake::report {

std::string related_json(const Workspace& workspace, const Related& related);
// A line for each test file.
void show_related(Terminal& terminal, const Related& related);
// Each test file with its chain, and why it was widened to.
void explain_related(Terminal& terminal, const Related& related);

}  // namespace testwake::report
