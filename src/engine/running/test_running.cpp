#include "test_running.hpp"

#include "../lookup/unit_lookup.hpp"
#include "batch_attempt.hpp"
#include "case_gathering.hpp"
#include "testwake/tools/blame.hpp"

namespace testwake::engine {
namespace {

// Such a command goes through its batch even for one member.
bool needs_its_run(const Command& test) {
  if (!test.membership) return false;
  const std::string& runner = test.membership->run.runner;
  return tools::companions_of(runner) != nullptr || tools::writes_report(runner) ||
         tools::tests_dependencies(runner);
}

int weight_of(Status status) {
  if (is_failure(status)) return 4;
  if (status == Status::NoTests) return 0;
  if (status == Status::Passed) return 1;
  return status == Status::Flaky ? 2 : 3;
}

// The worse result stands for both. Of two failures, the first does.
Attempt joined(const Attempt& first, const Attempt& second) {
  const bool first_decides = weight_of(first.result.status) >= weight_of(second.result.status);
  Attempt both = first_decides ? first : second;
  both.add_flaw((first_decides ? second : first).flaw);
  both.result.seconds = first.result.seconds + second.result.seconds;
  const Result& other = (first_decides ? second : first).result;
  both.result.attempts = std::max(both.result.attempts, other.attempts);
  add_cases(both.result, other.cases);
  std::ranges::copy(other.retried_cases, std::back_inserter(both.result.retried_cases));
  both.result.log.id =
      Hasher().field(first.result.log.id.raw()).field(second.result.log.id.raw()).finish();
  both.result.log.content = [before = first.result.log.content,
                             after = second.result.log.content](const ChunkSink& sink) {
    before(sink);
    after(sink);
  };
  return both;
}

// `$PWD` grows to a whole path before a package manager hands the words to another shell.
size_t expanded_length(const std::string& words) {
  constexpr size_t kLongPath = 200;
  return words.size() + 1 + kLongPath * std::count(words.begin(), words.end(), '$');
}

// Runs the projects' commands that belong to one batch or, without a batch, all of one project's.
class TestRunner {
 public:
  TestRunner(const Session& session, const Launcher& launcher, const Batch* batch)
      : session_(session),
        projects_(session.workspace->projects),
        launcher_(launcher),
        batch_(batch) {}

  // A member passes only by an invocation that passed, or by the runner's own full summary.
  std::map<size_t, Attempt> run(std::vector<size_t> members) && {
    while (members.size() > 1) members = run_together(members);
    for (const size_t member : members) settle(member, run_alone(member));
    return std::move(attempts_);
  }

 private:
  Attempt run_alone(size_t project) const {
    const CaseGatherer gatherer(session_, {project});
    Attempt attempt = run_commands(project);
    add_cases(attempt.result, gatherer.gather(attempt.result.log)[project]);
    return attempt;
  }

  Attempt run_commands(size_t project) const {
    auto tests = projects_[project].tests;
    std::erase_if(tests, [&](const Command& test) {
      return batch_ != nullptr && test.membership->run != *batch_;
    });
    const auto is_asked = [&](const Command& test) {
      return needs_its_run(test) || tools::pass_check(test.line) != nullptr ||
             !runner_to_ask(session_, test).empty();
    };
    if (std::none_of(tests.begin(), tests.end(), is_asked)) {
      return launcher_.test(tests, projects_[project].timeout);
    }
    Attempt all = run_command(project, tests.front());
    for (size_t at = 1; at < tests.size(); ++at) all = joined(all, run_command(project, tests[at]));
    return all;
  }

  Attempt run_command(size_t project, const Command& test) const {
    if (needs_its_run(test)) {
      return attempt_batch(session_, launcher_, test.membership->run, test, {project})
          .result_of(project);
    }
    if (const auto check = tools::pass_check(test.line)) return run_checked(project, test, check);
    const std::string runner = runner_to_ask(session_, test);
    return runner.empty() ? launcher_.test({test}, projects_[project].timeout)
                          : test_with_report(session_, launcher_, projects_[project], test, runner);
  }

  Attempt run_checked(size_t project, const Command& test, tools::PassCheck check) const {
    Attempt attempt = launcher_.test({test}, projects_[project].timeout);
    Result& result = attempt.result;
    if (result.status != Status::Passed) return attempt;
    if (std::string why = check(result.log.content, !session_.request.test_arguments.empty());
        !why.empty()) {
      result.status = Status::Failed;
      result.exit_code = 1;
      result.note = std::move(why);
      attempt.add_flaw(Flaw::UnitsMissing);
    }
    return attempt;
  }

  void settle(size_t project, Attempt attempt) {
    const unsigned retries =
        session_.request.retries.value_or(projects_[project].retries.value_or(0));
    attempts_[project] =
        with_retries(std::move(attempt), retries, [&] { return run_alone(project); });
  }

  // Returns the members that are still without a result.
  std::vector<size_t> run_together(const std::vector<size_t>& members) {
    const Batch& shared = *batch_;
    Strings words;
    words.reserve(members.size());
    for (const size_t member : members) words.push_back(words_in(shared, projects_[member]));
    const CaseGatherer gatherer(session_, members);
    BatchAttempt together = attempt_batch(session_, launcher_, shared,
                                          {shared.line_for(words), shared.folder}, members);
    together.cases.merge(gatherer.gather(together.attempt.result.log));
    together.attempt.result.seconds /= static_cast<double>(members.size());
    const bool speaks_for_all =
        together.attempt.result.status != Status::Failed || together.others_passed;
    std::vector<size_t> rest;
    for (const size_t member : members) {
      if (speaks_for_all || together.decides(member)) {
        settle(member, together.result_of(member));
      } else {
        rest.push_back(member);
      }
    }
    if (rest.size() < members.size()) return rest;
    run_apart(members, together.attempt);
    return {};
  }

  void run_apart(const std::vector<size_t>& members, Attempt together) {
    bool explained = false;
    bool is_cut_short = false;
    for (const size_t member : members) {
      settle(member, run_alone(member));
      const Status status = attempts_[member].result.status;
      explained |= is_failure(status) || status == Status::Flaky;
      is_cut_short |= status == Status::Cancelled;
    }
    if (explained) return;
    const bool may_be_flaky = session_.request.retries.value_or(0) > 0 && !is_cut_short;
    together.result.status = may_be_flaky ? Status::Flaky : Status::Failed;
    together.result.note = is_cut_short
                               ? "the run that it shared with others failed"
                               : "it passes alone, but the run that it shared with others failed";
    together.add_flaw(Flaw::OthersFault);
    for (const size_t member : members) attempts_[member] = together;
  }

  const Session& session_;
  const std::vector<Project>& projects_;
  const Launcher& launcher_;
  const Batch* batch_;
  std::map<size_t, Attempt> attempts_;
};

}  // namespace

// A project with limits of its own needs an invocation of its own. So does one in quarantine, which
// must neither fail others nor hide their failures.
bool can_join_batches(const Project& project) {
  const auto is_member = [&](const Command& test) {
    return test.membership &&
           test.membership->run.runner == project.tests.front().membership->run.runner;
  };
  return !project.tests.empty() && !project.timeout && !project.retries && !project.quarantined &&
         std::ranges::all_of(project.tests, is_member);
}

std::vector<size_t> members_of_process(const Plan& plan, size_t action) {
  const Project& own = plan.project_of(action);
  if (!can_join_batches(own)) return {action};
  std::vector<size_t> members;
  for (size_t at = 0; at < plan.goals; ++at) {
    const Project& other = plan.project_of(at);
    const auto is_in_batch = [&](const Command& test) {
      return test.membership->run == own.tests.front().membership->run;
    };
    if (plan.actions[at].is_test() && can_join_batches(other) &&
        std::ranges::any_of(other.tests, is_in_batch))
      members.push_back(at);
  }
  return members;
}

Attempt with_retries(Attempt attempt, unsigned retries, const std::function<Attempt()>& run_again) {
  const auto may_retry = [&] {
    return attempt.result.status == Status::Failed || attempt.result.status == Status::Timeout;
  };
  for (unsigned tried = 1; tried <= retries && may_retry(); ++tried) {
    Attempt next = run_again();
    if (next.result.status == Status::Cancelled) break;
    next.result.attempts = tried + 1;
    next.result.seconds += attempt.result.seconds;
    next.result.retried_cases = std::move(attempt.result.retried_cases);
    for (const auto& test : attempt.result.cases) {
      if (test.verdict == TestCase::Verdict::Failed) next.result.retried_cases.push_back(test);
    }
    if (next.result.status == Status::Passed || next.result.status == Status::NoTests) {
      // What a reader needs from a flaky test is how it failed.
      next.result.status = Status::Flaky;
      next.result.log.content = [failed = attempt.result.log.content,
                                 passed = next.result.log.content](const ChunkSink& sink) {
        failed(sink);
        sink("\ntestwake: that failed, and this retry passed\n");
        passed(sink);
      };
      next.add_flaw(Flaw::Retried);
    }
    attempt = std::move(next);
  }
  return attempt;
}

std::vector<std::vector<size_t>> group_into_invocations(const Plan& plan,
                                                        const std::vector<size_t>& actions) {
  // Linux allows a shell line of 128 KiB.
  constexpr size_t kLongestMemberList = 100'000;
  struct Open {
    size_t group;
    size_t length;
  };
  std::vector<std::vector<size_t>> groups;
  std::map<std::tuple<RepoPath, std::string, Unit, bool, bool>, Open> open;
  // A batch with a producer in it could come after itself.
  std::vector<bool> is_producer(plan.actions.size());
  for (const size_t at : actions) {
    for (const size_t producer : plan.decisions[at].producers) is_producer[producer] = true;
  }
  for (const size_t at : actions) {
    const Project& project = plan.project_of(at);
    const bool is_test_to_run = plan.actions[at].is_test() && plan.actions[at].is_goal &&
                                plan.decisions[at].result.status == Status::Run;
    size_t group = groups.size();
    // A job has one kind of unit, and one split.
    if (is_test_to_run && !is_producer[at] && can_join_batches(project) &&
        !plan.decisions[at].unit_share) {
      const Batch& first = project.tests.front().membership->run;
      const std::tuple run(first.folder, first.line, project.tracing.unit,
                           keeps_unit_records(project, plan.decisions[at]),
                           plan.decisions[at].slice.empty());
      Open& shared = open.try_emplace(run, Open{group, 0}).first->second;
      size_t length = 0;
      for (const auto& test : project.tests) length += expanded_length(test.membership->words);
      if (shared.length + length > kLongestMemberList) shared = {group, 0};
      shared.length += length;
      group = shared.group;
    }
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(at);
  }
  for (auto& group : groups) std::sort(group.begin(), group.end());
  return groups;
}

std::map<size_t, Attempt> run_tests(const Session& session, const Launcher& launcher,
                                    std::vector<size_t> projects) {
  if (projects.size() == 1) return TestRunner(session, launcher, nullptr).run(std::move(projects));
  std::vector<std::pair<const Batch*, std::vector<size_t>>> batches;
  for (const size_t project : projects) {
    for (const auto& test : session.workspace->projects[project].tests) {
      const Batch& run = test.membership->run;
      auto known =
          std::ranges::find_if(batches, [&](const auto& each) { return *each.first == run; });
      if (known == batches.end()) known = batches.insert(known, {&run, {}});
      if (known->second.empty() || known->second.back() != project)
        known->second.push_back(project);
    }
  }
  std::map<size_t, Attempt> attempts;
  for (auto& [batch, members] : batches) {
    for (auto& [member, attempt] : TestRunner(session, launcher, batch).run(std::move(members))) {
      const auto earlier = attempts.find(member);
      attempts[member] =
          earlier == attempts.end() ? std::move(attempt) : joined(earlier->second, attempt);
    }
  }
  return attempts;
}

}  // namespace testwake::engine
