#include "testwake/engine/related.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "commands.hpp"
#include "output.hpp"
#include "reports.hpp"
#include "testwake/base/log.hpp"
#include "testwake/report/related.hpp"

namespace testwake::cli {

namespace {

Related find_and_explain(const engine::Session& session, const Arguments& arguments,
                         const Environment& environment) {
  engine::Fingerprinter fingerprinter(session);
  Related related =
      engine::find_related(session, fingerprinter, engine::files_meant(session, arguments.related));
  if (arguments.verbose) {
    report::Terminal terminal(STDERR_FILENO, environment);
    report::explain_related(terminal, related);
  }
  return related;
}

Arguments for_test(Arguments arguments, const Environment& environment) {
  const engine::Session session(arguments.request, environment);
  arguments.request =
      engine::request_for(session, find_and_explain(session, arguments, environment));
  return arguments;
}

}  // namespace

int run_related(const Arguments& arguments, const Environment& environment) {
  if (arguments.run) {
    clear_report_files(arguments);
    return run_test(for_test(arguments, environment), environment);
  }
  const engine::Session session(arguments.request, environment);
  const Workspace& workspace = *session.workspace;
  const Related related = find_and_explain(session, arguments, environment);
  if (arguments.json) {
    print_document(report::related_json(workspace, related));
    return kPassed;
  }
  Strings whole;
  for (const auto& each : related.whole_projects) {
    whole.push_back(workspace.projects[each.project].name);
  }
  if (!whole.empty()) {
    log::warn(
        fmt::format("no test file is known in {}, which the files reach too. `--run` tests "
                    "such a project whole",
                    text::summarize(whole, 5)));
  }
  report::Terminal terminal(STDOUT_FILENO, environment);
  report::show_related(terminal, related);
  return kPassed;
}

}  // namespace testwake::cli
