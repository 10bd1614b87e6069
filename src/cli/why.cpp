#include <unistd.h>

#include "commands.hpp"
#include "output.hpp"
#include "testwake/engine/planning.hpp"
#include "testwake/engine/related.hpp"
#include "testwake/engine/unit_queries.hpp"
#include "testwake/report/json.hpp"
#include "testwake/report/why_text.hpp"

namespace testwake::cli {

int run_why(const Arguments& arguments, const Environment& environment) {
  const engine::Session session(arguments.request, environment, engine::Purpose::Plan);
  const size_t project = session.project_named(arguments.project);
  engine::Fingerprinter fingerprinter(session);
  const Plan plan = engine::make_plan(session, fingerprinter);
  const Strings about_cache = engine::explain_cache(session, fingerprinter, plan, project);
  std::optional<std::vector<UnitTrail>> trails;
  if (!arguments.test.empty()) {
    trails = engine::explain_units(session, fingerprinter, plan, project, arguments.test);
    if (trails->empty())
      trails->push_back(engine::scanned_trail(session, plan, project, arguments.test));
  }
  if (arguments.json) {
    print_document(report::why_json(plan, project, about_cache, trails));
  } else {
    report::Terminal terminal(STDOUT_FILENO, environment);
    report::show_why(terminal, plan, project, about_cache);
    if (trails) report::show_trails(terminal, *trails);
  }
  return kPassed;
}

}  // namespace testwake::cli
