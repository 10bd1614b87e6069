// A plan or a merged run, for people, and the words that all reports share.
#pragma once

#include "testwake/model/summary.hpp"
#include "testwake/report/terminal.hpp"

namespace testwake::report {

// The base, and how many of how many projects are selected.
std::string headline(const Plan& plan);
// Counts each status apart.
std::string tally(const std::vector<Result>& results);
std::string build_title(std::string_view project);
// The project's name, unless its build is that of its whole workspace.
std::string what_is_built(const Project& project);
// Names every one of the projects that failed in quarantine.
std::string about_quarantine(const Strings& names);

void show_plan(Terminal& terminal, const Plan& plan, bool with_unaffected);
void show_merged(Terminal& terminal, const Summary& summary, bool only_failures);

}  // namespace testwake::report
