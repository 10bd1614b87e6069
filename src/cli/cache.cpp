#include <fmt/format.h>

#include "commands.hpp"
#include "output.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/units.hpp"
#include "testwake/engine/session.hpp"
#include "testwake/report/json.hpp"

namespace testwake::cli {
namespace {

using formats::Node;

cache::LocalCache open_cache(const Arguments& arguments, const Environment& environment) {
  const std::string folder = cache::store_folder(environment, arguments.request.working_folder);
  if (folder.empty()) throw Error("there is no cache folder; set HOME or TESTWAKE_CACHE_DIR");
  return {folder, {}};
}

}  // namespace

int run_cache_stats(const Arguments& arguments, const Environment& environment) {
  const cache::Statistics found = open_cache(arguments, environment).statistics();
  const std::uint64_t lookups = found.usage.hits + found.usage.misses;
  const double hit_rate =
      lookups == 0 ? 0 : static_cast<double>(found.usage.hits) / static_cast<double>(lookups);
  Node report = report::new_document();
  report.set("folder", Node::string(found.folder));
  report.set("entries", Node::count(found.entries)).set("bytes", Node::count(found.bytes));
  report.set("hits", Node::count(found.usage.hits)).set("misses", Node::count(found.usage.misses));
  report.set("hit_rate", Node::number(hit_rate));
  report.set("seconds_saved", Node::number(found.usage.seconds_saved));
  print_answer(arguments, report,
               fmt::format("folder      {}\nentries     {}\nsize        {}\n"
                           "hit rate    {:.0f}% ({} of {})\ntime saved  {}",
                           text::printable(found.folder), found.entries,
                           units::format_size(found.bytes), hit_rate * 100, found.usage.hits,
                           lookups, units::format_seconds(found.usage.seconds_saved)));
  return kPassed;
}

int run_resume(const Arguments& arguments, const Environment& environment) {
  const engine::Session session(arguments.request, environment);
  const Project& project = session.workspace->projects[session.project_named(arguments.project)];
  cache::LocalCache cache = session.cache ? *session.cache : open_cache(arguments, environment);
  const bool suspended = cache.is_suspended(project);
  cache.set_suspended(project, false);
  if (cache.is_suspended(project))
    throw Error("cannot write to the cache; check its folder's permissions");
  print_answer(arguments, report::new_document().set("resumed", Node::boolean(suspended)),
               fmt::format("Reuse {} for {}.", suspended ? "is resumed" : "was not suspended",
                           text::printable(project.name)));
  return kPassed;
}

int run_cache_clear(const Arguments& arguments, const Environment& environment) {
  std::optional<Project> project;
  if (!arguments.project.empty()) {
    const engine::Session session(arguments.request, environment);
    project = session.workspace->projects[session.project_named(arguments.project)];
  }
  print_removed(arguments, open_cache(arguments, environment).clear(project ? &*project : nullptr));
  return kPassed;
}

}  // namespace testwake::cli
