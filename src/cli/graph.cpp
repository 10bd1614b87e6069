#include "commands.hpp"
#include "output.hpp"
#include "reports.hpp"
#include "test_run.hpp"
#include "testwake/engine/secrets.hpp"
#include "testwake/engine/session.hpp"
#include "testwake/report/graph_text.hpp"
#include "testwake/report/html.hpp"
#include "testwake/report/json.hpp"

namespace testwake::cli {

int run_graph(const Arguments& arguments, const Environment& environment) {
  clear_report_files(arguments);
  const engine::Session session(arguments.request, environment);
  const Workspace& workspace = *session.workspace;
  if (!arguments.html.empty()) {
    const auto secrets = engine::find_secrets(session);
    write_report_file(arguments.html, report::graph_html(workspace, masker_of(secrets)));
  }
  if (arguments.json) {
    print_document(report::graph_json(workspace));
  } else if (arguments.dot) {
    print_document(report::graph_dot(workspace));
  } else if (arguments.mermaid) {
    print_document(report::graph_mermaid(workspace));
  } else {
    report::Terminal terminal(people_descriptor(arguments), environment);
    report::show_graph(terminal, workspace);
  }
  return kPassed;
}

}  // namespace testwake::cli
