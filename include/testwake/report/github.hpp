// What GitHub Actions shows of a run, and hands to later jobs.
#pragma once

#include "testwake/model/summary.hpp"
#include "testwake/report/masker.hpp"
#include "testwake/report/terminal.hpp"

namespace testwake::report {

void annotate(Terminal& terminal, const Summary& summary, const Masker& mask);
// Markdown.
std::string step_summary(const Summary& summary, const Masker& mask);

// Lines for GITHUB_OUTPUT.
std::string run_outputs(const Summary& summary);
std::string plan_outputs(const Plan& plan, const std::string& matrix);

// Values for `strategy.matrix`. GitHub takes an empty one for an error, so each has a job at least.
std::string shard_matrix(const std::vector<unsigned>& busy, unsigned count);
// Throws Error if GitHub or --project could not take it.
std::string project_matrix(const Plan& plan);

}  // namespace testwake::report
