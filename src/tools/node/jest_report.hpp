// The JSON report that Jest writes, and that Vitest imitates.
#pragma once

#include "../common/runners/runner.hpp"
#include "testwake/formats/node.hpp"

namespace testwake::tools::node {

inline constexpr std::string_view kRedirectsJsonReport =
    R"(^--(?:outputFile(?:\.json)?|json)(?:=|$))";

// Whether the command starts that runner, and asks it for no report.
bool starts_without_report(std::string_view runner, const std::string& words);

// Its `others_passed` holds as far as the files' own results can tell.
Blame read_file_results(const formats::Node& report);

std::vector<FoundCase> jest_cases(const std::string& report, const std::string& folder);

}  // namespace testwake::tools::node
