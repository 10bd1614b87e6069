// A plan or a merged run, for people, and the words that all reports share.
#pragma once

#include "testwake/model/summary.hpp"
#include "testwake/report/terminal.hpp"

namespace testwake::report {

// The base, and how many of how many projects are selected.
std::string headline(const Plan& plan);
// Counts each status apart. After a run, replayed passes count as passes.
std::string tally(const std::vector<Result>& results);
// As in "build of api".
std::string title_of(const SummaryRow& producer);
// The titles of the nearest producers that have to finish before the action is looked up.
Strings producers_awaited(const Plan& plan, size_t action);
// A shell line, from the workspace root, that runs again just what has failed.
std::string rerun_command(const Plan& plan, size_t action, const Result& result,
                          const Strings& test_arguments);
// Names every one of the projects that failed in quarantine.
std::string about_quarantine(const Strings& names);

void show_plan(Terminal& terminal, const Plan& plan, bool with_unaffected);
void show_merged(Terminal& terminal, const Summary& summary, bool only_failures);

}  // namespace testwake::report
