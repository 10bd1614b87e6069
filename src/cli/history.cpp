#include "testwake/engine/history.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "commands.hpp"
#include "output.hpp"
#include "testwake/base/error.hpp"
#include "testwake/report/history.hpp"

namespace testwake::cli {

int run_history(const Arguments& arguments, const Environment& environment) {
  const engine::Session session(arguments.request, environment);
  const auto& projects = session.workspace->projects;
  const bool of_one = !arguments.project.empty();
  const Strings names = of_one ? Strings{projects[session.project_named(arguments.project)].name}
                               : session.workspace->names();
  auto history = engine::history_of(session);
  if (!history) throw Error("there is no cache folder; set HOME or TESTWAKE_CACHE_DIR");
  if (arguments.clear) {
    const auto removed = history->forget(of_one ? names.front() : "");
    if (!removed)
      throw Error(fmt::format("cannot clear {}. Try again, or delete the file", history->file()));
    print_removed(arguments, *removed);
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
