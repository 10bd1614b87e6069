#include "case_gathering.hpp"

#include "scratch_folder.hpp"
#include "testwake/tools/blame.hpp"
#include "testwake/tools/cases.hpp"

namespace testwake::engine {
namespace {

std::map<std::string, FileStamp> result_files(const Session& session, size_t project) {
  const std::string home =
      path::join(session.place.root, session.workspace->projects[project].path);
  std::map<std::string, FileStamp> found;
  for (const auto& file : tools::result_files(home)) {
    if (const auto stamp = files::stamp(file)) found[file] = *stamp;
  }
  return found;
}

}  // namespace

std::string runner_to_ask(const Session& session, const Command& command) {
  return tools::runner_to_ask(
      {session.place.root, session.environment, session.request.test_arguments}, command);
}

Attempt test_with_report(const Session& session, const Launcher& launcher, const Project& project,
                         const Command& command, const std::string& runner) {
  const ScratchFolder scratch(session);
  const std::string report = scratch.path_of("report");
  const Strings asking = report.empty() ? Strings() : tools::report_arguments(runner, report, {});
  Attempt attempt = launcher.test({command}, project.timeout, asking);
  std::vector<TestCase> cases;
  for (auto& found : tools::cases_in_report(runner, files::read(report).value_or(""),
                                            path::join(session.place.root, command.folder))) {
    cases.push_back(std::move(found.test));
  }
  add_cases(attempt.result, cases);
  return attempt;
}

CaseGatherer::CaseGatherer(const Session& session, std::vector<size_t> members)
    : session_(session), members_(std::move(members)) {
  for (const size_t member : members_) earlier_files_.merge(result_files(session, member));
}

std::map<size_t, std::vector<TestCase>> CaseGatherer::gather(const Log& log) const {
  std::map<size_t, std::vector<TestCase>> cases;
  if (log.content) add_from_log(log, cases);
  for (const size_t member : members_) {
    for (const auto& [file, stamp] : result_files(session_, member)) {
      const auto earlier = earlier_files_.find(file);
      if (earlier != earlier_files_.end() && earlier->second == stamp) continue;
      for (auto& test : tools::cases_in_junit(files::read(file).value_or(""))) {
        cases[member].push_back(std::move(test));
      }
    }
  }
  return cases;
}

void CaseGatherer::add_from_log(const Log& log,
                                std::map<size_t, std::vector<TestCase>>& cases) const {
  const auto owner_of = tools::case_owners(*session_.workspace, session_.tree(), members_);
  for (auto& found : tools::cases_in_log(log.content)) {
    const auto owner = owner_of(found);
    if (owner) cases[*owner].push_back(std::move(found.test));
  }
}

void add_cases(Result& result, const std::vector<TestCase>& cases) {
  for (const auto& test : cases) {
    if (is_failure(result.status) || test.verdict != TestCase::Verdict::Failed) {
      result.cases.push_back(test);
    }
  }
}

}  // namespace testwake::engine
