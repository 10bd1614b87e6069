#include "testwake/engine/history.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "commands.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/report/history.hpp"

namespace testwake::cli {
namespace {

void clear_history(cache::History& history, const std::string& project, bool as_json) {
  using formats::Node;
  const auto removed = history.forget(project);
  if (!removed) {
    throw Error(fmt::format("cannot clear {}. Try again, or delete the file", history.file()));
  }
  Node report = Node::map();
  report.set("version", Node::number(1));
  report.set("removed", Node::count(*removed));
  print_document(as_json ? formats::write_json(report)
                         : fmt::format("Removed {}.", text::count(*removed, "result")));
}

}  // namespace

int run_history(const Arguments& arguments, const Environment& environment) {
  const engine::Session session(arguments.request, environment);
  const auto& projects = session.workspace->projects;
  const bool of_one = !arguments.project.empty();
  const Strings names = of_one ? Strings{projects[session.project_named(arguments.project)].name}
                               : session.workspace->names();
  auto history = engine::history_of(session);
  if (!history) throw Error("there is no cache folder; set HOME or TESTWAKE_CACHE_DIR");
  if (arguments.clear) {
    clear_history(*history, of_one ? names.front() : "", arguments.json);
    return kPassed;
  }
  auto pasts = history->read(names, cache::History::Detail::WithTests);
  if (history->was_locked())
    throw Error(fmt::format("another run has locked {}. Try again", history->file()));
  std::vector<ProjectRecord> records;
  for (size_t at = 0; at < names.size(); ++at) {
    if (pasts[at].empty()) continue;
    const Project& project = projects[of_one ? session.project_named(names[at]) : at];
    records.push_back(
        {project.name, path::display(project.path), project.quarantined, std::move(pasts[at])});
  }
  if (arguments.json) {
    print_document(report::history_json(history->file(), records, of_one));
  } else {
    report::Terminal terminal(STDOUT_FILENO, environment);
    report::show_history(terminal, records, of_one);
  }
  return kPassed;
}

}  // namespace testwake::cli
