#include "opened_tests.hpp"

#include "testwake/tools/test_files.hpp"

namespace testwake::engine {
namespace {

// A record holds for the commands that made it.
ActionId id_for_opened_tests(const Project& project) {
  return {project, "test files opened by " + one_line(project.tests, project.path)};
}

}  // namespace

void store_opened_tests(Session& session, const Project& project, const Trace& trace,
                        const Digest& file_list) {
  const auto opens = [](const Use& use) {
    return use.way == Use::Way::Read && use.by != Use::By::Crawl && use.context != kSearchContext;
  };
  const std::string& prefix = session.place.checkout.prefix;
  const std::string home = path::join(prefix, project.path);
  cache::LastRun run{.files = file_list};
  for (auto each = trace.paths.lower_bound(home);
       each != trace.paths.end() && each->first.starts_with(home); ++each) {
    if (std::ranges::any_of(each->second.uses, opens) && tools::kind_of_test_file(each->first))
      run.reads.push_back({{path::relative(each->first, prefix)}, Digest::of("")});
  }
  session.cache->store_last_run(id_for_opened_tests(project), run);
}

std::optional<OpenedTests> opened_tests(const Session& session, const Project& project) {
  const auto run =
      session.cache ? session.cache->last_run(id_for_opened_tests(project)) : std::nullopt;
  auto changed =
      run ? session.cache->files_changed_since(run->files, session.tree()) : std::nullopt;
  if (!run || !changed) return std::nullopt;
  OpenedTests found{.changed = std::move(*changed)};
  found.opened.reserve(run->reads.size());
  for (const auto& seen : run->reads) found.opened.push_back(seen.read.path);
  sort_unique(found.opened);
  sort_unique(found.changed);
  return found;
}

}  // namespace testwake::engine
