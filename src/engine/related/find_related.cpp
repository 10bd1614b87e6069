// Joins the scan's answer with the records', and hands it to `test` and `why`.
#include <fmt/format.h>

#include <map>

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/engine/related.hpp"
#include "testwake/engine/unit_queries.hpp"
#include "testwake/tools/source_files.hpp"

namespace testwake::engine {
namespace {

// A folder's record stands for each of its test files.
std::vector<RepoPath> test_files_of(const FileTree& tree, const RepoPath& recorded) {
  const RepoPath folder = path::join("", recorded);
  if (!tree.has_folder(folder)) return {recorded};
  std::vector<RepoPath> files;
  for (const FileEntry* file : tree.under(folder)) {
    if (tools::unit_of_test_file(RepoPath(file->path)) == path::display(folder)) {
      files.emplace_back(file->path);
    }
  }
  return files;
}

size_t add_recorded_hops(const RepoPath& test, const Strings& chain,
                         std::vector<Related::Hop>& hops) {
  const size_t first = hops.size();
  hops.push_back({{test}});
  for (const auto& step : chain) {
    if (step == hops.back().place.file) continue;
    hops.back().how = &step == &chain.back() ? "reads" : "needs";
    hops.back().next = hops.size();
    hops.push_back({{step}});
  }
  return first;
}

}  // namespace

Related find_related(const Session& session, Fingerprinter& fingerprinter,
                     const AskedFiles& asked) {
  Related related = scan_related(session, asked.files);
  // An import leads to a file, and says nothing of which lines are run.
  const bool asks_only_for_lines = asked.lines.size() == asked.files.size();
  if (!session.cache || !(session.shared || session.cache->exists())) return related;
  std::map<RepoPath, Related::Test> tests;
  for (const auto& test : related.tests) tests.emplace(test.file, test);
  for (size_t project = 0; project < session.workspace->projects.size(); ++project) {
    if (!session.workspace->projects[project].tracing.has_units()) continue;
    for (const auto& record : recorded_tests(session, fingerprinter, project, asked)) {
      for (const auto& file : test_files_of(session.tree(), record.file)) {
        const auto listed = tests.find(file);
        if (!record.chain.empty()) {
          // Even a record that is out of date is a reason to list a test.
          if (!record.is_up_to_date && listed != tests.end()) continue;
          tests[file] = {.file = file,
                         .project = project,
                         .from_records = true,
                         .first_hop = add_recorded_hops(file, record.chain, related.hops)};
        } else if (record.is_up_to_date && listed != tests.end() &&
                   (listed->second.yields_to_record || asks_only_for_lines) &&
                   listed->second.project == project) {
          tests.erase(listed);
        }
      }
    }
  }
  related.tests.clear();
  for (auto& [file, test] : tests) related.tests.push_back(std::move(test));
  return related;
}

Request request_for(const Session& session, const Related& related) {
  const auto& projects = session.workspace->projects;
  Request request = session.request;
  auto& reasons = request.related_projects.emplace();
  Strings loose;
  for (const auto& test : related.tests) {
    (test.project ? request.only_tests : loose).push_back(test.file);
    if (test.project) reasons.emplace(projects[*test.project].name, test.file + " is related");
  }
  for (const auto& [project, reason] : related.whole_projects) {
    reasons.emplace(projects[project].name, reason);
  }
  // The list of files is one for all projects, and would leave out every test of these.
  if (!related.whole_projects.empty()) request.only_tests.clear();
  if (loose.empty()) return request;
  const std::string problem =
      fmt::format("no project holds {}, so nothing says how to run that. Describe one in {}",
                  text::summarize(loose, 5), kRegistryFile);
  if (reasons.empty()) throw Error(problem);
  log::warn(problem);
  return request;
}

UnitTrail scanned_trail(const Session& session, const Plan& plan, size_t project,
                        const std::string& test) {
  UnitTrail trail{test, "it has no record"};
  std::vector<RepoPath> changes;
  for (const auto& change : plan.changes.changes) changes.push_back(change.path);
  if (changes.empty()) return trail;
  sort_unique(changes);
  const Related related = scan_related(session, std::move(changes));
  const std::string file = test.substr(0, test.find("::"));
  const RepoPath here = path::relative(session.request.working_folder, session.place.root);
  const Strings spellings{file, path::join(session.workspace->projects[project].path, file),
                          path::join(here, file)};
  for (const auto& each : related.tests) {
    if (each.project != project || !contains(spellings, each.file)) continue;
    trail.reason +=
        each.widened.empty() ? ", and its sources lead to the change" : ", and " + each.widened;
    for (const Related::Hop* hop : related.chain_of(each)) trail.chain.push_back(hop->place.file);
    if (trail.chain.size() > 1) trail.chain.erase(trail.chain.begin());
  }
  return trail;
}

}  // namespace testwake::engine
