#include "case_gathering.hpp"

#include <set>

#include "scratch_folder.hpp"
#include "testwake/tools/blame.hpp"
#include "testwake/tools/cases.hpp"

namespace testwake::engine {
namespace {

std::map<std::string, FileStamp> result_files(const Session& session, size_t project) {
  const std::string home =
      path::join(session.place.root, session.workspace->projects[project].path);
  Strings folders{home + "/target/surefire-reports", home + "/target/failsafe-reports"};
  const std::string gradle = home + "/build/test-results";
  for (const auto& task : files::names_in(gradle)) folders.push_back(path::join(gradle, task));
  std::map<std::string, FileStamp> found;
  for (const auto& folder : folders) {
    for (const auto& name : files::names_in(folder)) {
      if (!name.starts_with("TEST-") || !name.ends_with(".xml")) continue;
      const std::string file = path::join(folder, name);
      if (const auto stamp = files::stamp(file)) found[file] = *stamp;
    }
  }
  return found;
}

// Cargo names a test program by its source file and target, but not by its package.
class CargoOwners {
 public:
  CargoOwners(const Session& session, const std::vector<size_t>& members) : session_(session) {
    for (const size_t member : members) {
      const auto& membership = session.workspace->projects[member].tests.front().membership;
      if (membership) by_package_.emplace(membership->label, member);
    }
  }

  std::optional<size_t> owner_of(const tools::FoundCase& found) {
    const auto [known, is_new] = by_program_.try_emplace(found.program);
    if (is_new) known->second = search(found);
    return known->second;
  }

 private:
  // It runs packages in the order of their names, which parts two that have the same file.
  std::optional<size_t> search(const tools::FoundCase& found) {
    std::optional<size_t> first_free;
    for (const auto& [package, member] : by_package_) {
      const RepoPath file = path::join(session_.workspace->projects[member].path, found.file);
      if (!found.file.empty() && !session_.tree().has_file(file)) continue;
      if (text::replace_all(package, "-", "_") == found.target) return take(member, found);
      if (!first_free && !taken_.contains({member, found.file})) first_free = member;
    }
    return first_free && !found.file.empty() ? take(*first_free, found) : std::nullopt;
  }

  std::optional<size_t> take(size_t member, const tools::FoundCase& found) {
    taken_.emplace(member, found.file);
    return member;
  }

  const Session& session_;
  std::map<std::string, size_t> by_package_;
  std::map<size_t, std::optional<size_t>> by_program_;
  std::set<std::pair<size_t, std::string>> taken_;
};

}  // namespace

Attempt test_with_report(const Session& session, const Launcher& launcher, const Project& project,
                         const Command& command, const std::string& runner) {
  const ScratchFolder scratch(session);
  const std::string report = scratch.path_of("report");
  Strings asking = report.empty() ? Strings() : tools::report_arguments(runner, report, {});
  if (runner == "vitest" && !asking.empty()) asking.insert(asking.begin(), "--reporter=default");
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
  CargoOwners owners(session_, members_);
  for (auto& found : tools::cases_in_log(log.content)) {
    const auto owner = members_.size() == 1 ? members_.front() : owners.owner_of(found);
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
