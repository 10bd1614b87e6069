// The reports that go to files and to the CI system.
#pragma once

#include "arguments.hpp"
#include "report_files.hpp"
#include "testwake/fingerprint/secrets.hpp"
#include "testwake/model/summary.hpp"
#include "testwake/report/masker.hpp"
#include "testwake/report/terminal.hpp"

namespace testwake::cli {

// Adds to the file that GitHub Actions names in `variable`, if it does.
void tell_github(const Environment& environment, std::string_view variable,
                 std::string_view content);

bool wants_reports(const Arguments& arguments, const Environment& environment);
// Good while `secrets` lives.
report::Masker masker_of(const fingerprint::SecretMask& secrets);
// --junit, and GitHub's annotations, summary and outputs.
void publish(const Summary& summary, const fingerprint::SecretMask& secrets,
             const Arguments& arguments, const Environment& environment,
             report::Terminal& terminal);

}  // namespace testwake::cli
