#include <unistd.h>

#include "commands.hpp"
#include "output.hpp"
#include "testwake/engine/diagnosis.hpp"
#include "testwake/report/adoption.hpp"
#include "testwake/report/json.hpp"

namespace testwake::cli {

int run_doctor(const Arguments& arguments, const Environment& environment) {
  const engine::Session session(arguments.request, environment);
  const auto findings =
      engine::diagnose(session, arguments.commits, commit_counter(arguments, environment));
  if (arguments.json) {
    print_document(report::findings_json(findings));
  } else {
    report::Terminal terminal(STDOUT_FILENO, environment);
    report::show_findings(terminal, findings, arguments.verbose);
  }
  return kPassed;
}

}  // namespace testwake::cli
