// Reports for programs. Each is one document with a version.
#pragma once

#include "testwake/formats/node.hpp"
#include "testwake/model/finding.hpp"
#include "testwake/model/plan.hpp"
#include "testwake/model/replay.hpp"
#include "testwake/model/summary.hpp"
#include "testwake/report/masker.hpp"

namespace testwake::report {

// What each starts from.
formats::Node new_document();

std::string plan_json(const Plan& plan);
formats::Node run_document(const Plan& plan, const Outcome& outcome, const Strings& test_arguments,
                           const Masker& mask, int exit_code);
std::string merged_json(const ChangeSet& changes, const Summary& summary, int exit_code);
std::string why_json(const Plan& plan, size_t project, const Strings& about_cache,
                     const std::optional<std::vector<UnitTrail>>& trails);
std::string graph_json(const Workspace& workspace);
std::string replay_json(const Replay& replay);
std::string findings_json(const std::vector<Finding>& findings);

}  // namespace testwake::report
