// A plan, for people.
#pragma once

#include "testwake/model/summary.hpp"
#include "testwake/report/terminal.hpp"

namespace testwake::report {

// The base, and how many of how many projects are selected.
std::string headline(const Plan& plan);
// Counts each status apart.
std::string tally(const std::vector<Result>& results);
// Names every one of the projects that failed in quarantine.
std::string about_excused(const Strings& names);

void show_plan(Terminal& terminal, const Plan& plan, bool with_unaffected);
void show_merged(Terminal& terminal, const Summary& summary, bool only_failures);
void show_why(Terminal& terminal, const Plan& plan, size_t project, const Strings& about_cache);
void show_trails(Terminal& terminal, const std::vector<UnitTrail>& trails);

// The registry lines that give a project a test command.
std::string table_asking_for_command(const Project& project);
// Asks for a command for each selected project that has test files and none; empty if none has.
std::string missing_commands(const Plan& plan, bool registry_lists_packages);

}  // namespace testwake::report
