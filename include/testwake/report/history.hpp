#pragma once

#include "testwake/model/history.hpp"
#include "testwake/report/terminal.hpp"

namespace testwake::report {

// `in_full` adds each result, and the tests that have failed without being flaky.
void show_history(Terminal& terminal, const std::vector<ProjectRecord>& records, bool in_full);
std::string history_json(const std::string& file, const std::vector<ProjectRecord>& records,
                         bool in_full);

}  // namespace testwake::report
