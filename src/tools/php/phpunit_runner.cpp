#include "../common/runners/lone_runner.hpp"
#include "parts.hpp"
#include "phpunit_config.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::php {
namespace {

std::vector<FoundCase> phpunit_cases(const std::string& report, const std::string& /*folder*/) {
  std::vector<FoundCase> found;
  for (auto& test : cases_in_junit(report)) found.push_back({std::move(test)});
  return found;
}

bool may_ask_phpunit(const CallSite& site, const Command& command, const std::string& words) {
  static const Pattern call(R"(^(?:php )?(?:\S*/)?(?:phpunit|pest)(?: |$))");
  static const Pattern own_report("(?i)junit| -c |--configuration");
  return call.found_in(words) && !own_report.found_in(words) &&
         !settings_match(site, command.folder, {kPhpunitFiles.begin(), kPhpunitFiles.end()},
                         own_report);
}

}  // namespace

// It tests one project at a time, so there is no member to blame.
Runner phpunit_runner() {
  return {.name = "phpunit",
          .blame = [](const Invocation&) { return Blame(); },
          .cases = phpunit_cases,
          .ask_for_report =
              [](const std::string& file) {
                return Strings{"--log-junit", file};
              },
          .redirects_report = "^--log-junit",
          .may_ask = may_ask_phpunit};
}

}  // namespace testwake::tools::php
