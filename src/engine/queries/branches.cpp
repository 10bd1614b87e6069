#include "testwake/engine/branches.hpp"

#include <fmt/format.h>

#include "../loading/base_finding.hpp"
#include "../planning/read_selection.hpp"
#include "testwake/base/error.hpp"
#include "testwake/engine/forecast.hpp"
#include "testwake/git/comparison.hpp"
#include "testwake/policy/admit.hpp"

namespace testwake::engine {
namespace {

std::vector<Change> changes_of(const Session& session, const BranchVerdicts& batch, size_t branch) {
  const git::Checkout& checkout = session.place.checkout;
  const Digest& tip = batch.branches[branch].commit;
  const Digest start = git::find_base(*checkout.repository, batch.base.commit, tip).commit;
  return git::changes_between(git::tree_of(checkout, start), git::tree_of(checkout, tip));
}

// Any edit to a file that the test loaded may be the cause.
std::vector<SeenRead> as_file_reads(const ReadSet& reads) {
  std::vector<SeenRead> seen;
  seen.reserve(reads.size());
  for (Read read : reads) {
    if (read.kind == Read::Kind::Loaded || read.kind == Read::Kind::Meaning)
      read.kind = Read::Kind::Content;
    seen.push_back({std::move(read)});
  }
  return seen;
}

// Null if it was not traced.
const ReadSet* reads_of_failure(const Outcome& outcome, size_t goal, const RepoPath& file) {
  const ReadSet* found = nullptr;
  for (const auto& each : outcome.failure_reads) {
    if (each.goal != goal) continue;
    if (each.test_file == file) return &each.reads;
    if (each.test_file.empty()) found = &each.reads;
  }
  return found;
}

FailedTests failed_tests(const std::string& project, const Result& result) {
  FailedTests tests;
  for (const auto& unit : result.units) {
    if (unit.verdict == UnitResult::Verdict::Failed)
      tests.push_back({project, unit.name, unit.file});
  }
  return tests.empty() ? FailedTests{{project}} : tests;
}

}  // namespace

BranchVerdicts find_branches(const Place& place, const Request& request,
                             const Environment& environment, const Strings& names) {
  if (!place.checkout.repository) throw Error(place.no_git);
  const git::Repository& repository = *place.checkout.repository;
  const git::FoundBase base =
      git::find_base_tip(repository, wanted_base(place, request, environment));
  BranchVerdicts batch{{base.ref, base.commit.hex()}};
  for (const auto& name : names) {
    const auto commit = name.empty() ? std::nullopt : git::find_branch(repository, name);
    if (!commit)
      throw Error(fmt::format("there is no branch '{}'. Check its spelling, or fetch it", name));
    if (!repository.merge_base(base.commit, *commit)) {
      throw Error(fmt::format("{} and {} share no history here. Fetch more, or pass another --base",
                              name, base.ref));
    }
    if (std::ranges::find(batch.branches, name, &Branch::name) == batch.branches.end())
      batch.branches.push_back({name, *commit});
  }
  return batch;
}

ci::Trial trial_of(const Session& session, const Plan& plan, const Outcome& outcome,
                   const BranchVerdicts& batch, const ci::Members& members) {
  ci::Trial trial;
  if (policy::has_passed(outcome)) return trial;
  std::vector<std::pair<FailedTest, const ReadSet*>> failures;
  for (size_t goal = 0; goal < outcome.results.size(); ++goal) {
    if (policy::is_good(outcome.results[goal])) continue;
    for (auto& test : failed_tests(plan.project_of(goal).name, outcome.results[goal])) {
      const ReadSet* reads = reads_of_failure(outcome, goal, test.file);
      failures.emplace_back(std::move(test), reads);
    }
  }
  if (failures.empty()) return {{{{.name = "a build failed"}, {}}}};

  // Many tests have the same reads, so each set is looked at once.
  std::map<const ReadSet*, size_t> places;
  std::vector<std::vector<SeenRead>> sets;
  for (const auto& [test, reads] : failures) {
    if (reads != nullptr && places.emplace(reads, sets.size()).second)
      sets.push_back(as_file_reads(*reads));
    trial.failures[test];
  }
  const Forecast forecast(session);
  for (const size_t member : members) {
    const auto changes = changes_of(session, batch, member);
    const Strings reached = forecast.affected_by(changes);
    const auto read_files = readers_of(changes, session.tree(), sets);
    for (const auto& [test, reads] : failures) {
      const bool reaches = contains(reached, test.project);
      const bool is_suspect = reads == nullptr ? reaches : read_files[places.at(reads)].has_value();
      ci::Members& suspects = trial.failures[test];
      if (is_suspect && !contains(suspects, member)) suspects.push_back(member);
      ci::Members& reaching = trial.reaching[test.project];
      if ((reaches || is_suspect) && !contains(reaching, member)) reaching.push_back(member);
    }
  }
  return trial;
}

}  // namespace testwake::engine
