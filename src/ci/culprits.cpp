#include "testwake/ci/culprits.hpp"

#include <numeric>
#include <set>

#include "testwake/base/text.hpp"

namespace testwake::ci {
namespace {

class CulpritSearch {
 public:
  CulpritSearch(TrialRunner& runner, BranchVerdicts& verdicts)
      : runner_(runner), verdicts_(verdicts), wanted_(verdicts.branches.size()) {
    std::iota(wanted_.begin(), wanted_.end(), 0);
  }

  // Each step leaves a branch out, excuses a failure or adds a doubt about one, so it ends.
  void run() && {
    take(runner_.test_all(wanted_));
    while (!full_.failures.empty()) {
      if (const auto target = next_target()) {
        investigate(*target);
      } else {
        leave_out_blocked();
      }
    }
    for (const auto& [branch, files] : full_.conflicts) {
      verdicts_.branches[branch].status = Branch::Status::Conflict;
      verdicts_.branches[branch].conflicts = files;
    }
    for (const size_t branch : merged_) verdicts_.branches[branch].status = Branch::Status::Passed;
    sort_unique(verdicts_.flaky);
  }

 private:
  // A branch that was in conflict with one that is now left out has had another chance.
  void take(Trial full) {
    full_ = std::move(full);
    merged_ = wanted_;
    std::erase_if(merged_, [&](size_t branch) { return full_.conflicts.contains(branch); });
    if (merged_.empty()) full_.failures.clear();
  }

  // One failure is enough to find a culprit by, and the fewer suspects it has the better.
  std::optional<FailedTest> next_target() const {
    std::optional<FailedTest> best;
    size_t fewest = SIZE_MAX;
    for (const auto& [test, suspects] : full_.failures) {
      const size_t count = suspects.empty() ? merged_.size() : suspects.size();
      if (excused_.contains(test) || count >= fewest) continue;
      best = test;
      fewest = count;
    }
    return best;
  }

  // It may fail only beside other tests, if it has passed without them.
  bool takes_all_tests(const FailedTest& target) const {
    return target.project.empty() || doubts_.contains(target);
  }

  // What keeps the test from passing on these members, such as its own failure or its build's.
  FailedTests failures_on(const Members& members, const FailedTest& target) {
    const Trial trial = takes_all_tests(target) ? runner_.test_afresh(members, target.project)
                                                : runner_.test_only(members, {target});
    FailedTests found;
    for (const auto& [test, suspects] : trial.failures) {
      const bool stops_it = test.project.empty() || (test.project == target.project &&
                                                     (test.name.empty() || target.name.empty()));
      if (test == target || (stops_it && !excused_.contains(test))) found.push_back(test);
    }
    return found;
  }

  // The merge without the suspects from the `count`th on.
  Members with_first(size_t count, const Members& suspects) const {
    Members members = merged_;
    std::erase_if(members, [&](size_t branch) {
      return std::find(suspects.begin() + static_cast<std::ptrdiff_t>(count), suspects.end(),
                       branch) != suspects.end();
    });
    return members;
  }

  // The fewest of the suspects with which it fails. It is known to fail with all of them.
  size_t halve(const FailedTest& target, const Members& suspects) {
    size_t low = 1;
    for (size_t high = suspects.size(); low < high;) {
      const size_t middle = low + (high - low) / 2;
      if (failures_on(with_first(middle, suspects), target).empty()) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  void investigate(const FailedTest& target) {
    // Twice it has passed on a merge on which it had failed, and yet it fails again.
    if (const auto doubts = doubts_.find(target); doubts != doubts_.end() && doubts->second > 1) {
      verdicts_.flaky.push_back(target);
      excused_.insert(target);
      return;
    }
    if (failures_on(merged_, target).empty()) return doubt(target);
    Members suspects = full_.failures.at(target);
    size_t count = suspects.empty() ? 0 : halve(target, suspects);
    if (count == 0 || (count == 1 && !failures_on(with_first(0, suspects), target).empty())) {
      if (excuse_failures_of_base(target)) return;
      suspects = merged_;
      count = halve(target, suspects);
    }
    // A flaky test would lead the search to any branch, so the last word is said twice.
    FailedTests failures = failures_on(with_first(count, suspects), target);
    if (failures.empty()) return doubt(target);
    const size_t culprit = suspects[count - 1];
    verdicts_.branches[culprit].status = Branch::Status::Failed;
    verdicts_.branches[culprit].failures = std::move(failures);
    std::erase(wanted_, culprit);
    take(runner_.test_all(wanted_));
  }

  // Passes that were made apart must not answer for a failure that came from running together.
  void doubt(const FailedTest& target) {
    ++doubts_[target];
    take(runner_.test_afresh(wanted_, target.project));
    if (!full_.failures.contains(target)) verdicts_.flaky.push_back(target);
  }

  // True if the target is among them.
  bool excuse_failures_of_base(const FailedTest& target) {
    FailedTests tests;
    for (const auto& [test, suspects] : full_.failures) {
      if (!excused_.contains(test) && !test.project.empty()) tests.push_back(test);
    }
    const Trial base = takes_all_tests(target) ? runner_.test_afresh({}, target.project)
                                               : runner_.test_only({}, tests);
    for (const auto& [test, suspects] : base.failures) {
      if (excused_.insert(test).second) verdicts_.base_failures.push_back(test);
    }
    return excused_.contains(target);
  }

  // Behind a failure that is no branch's, one that is may hide. The rest may have needed these
  // branches, so they are tested again without them.
  void leave_out_blocked() {
    for (const auto& [test, suspects] : full_.failures) {
      const Members& reaching = full_.reaching[test.project];
      for (const size_t branch : reaching.empty() ? merged_ : reaching) {
        verdicts_.branches[branch].status = Branch::Status::Blocked;
        verdicts_.branches[branch].failures.push_back(test);
        std::erase(wanted_, branch);
      }
    }
    take(runner_.test_all(wanted_));
  }

  TrialRunner& runner_;
  BranchVerdicts& verdicts_;
  // The branches that are not left out, and those of them that have no conflict.
  Members wanted_;
  Members merged_;
  // Of `merged_`.
  Trial full_;
  // No branch is to blame for these.
  std::set<FailedTest> excused_;
  // How often each has passed where it had failed.
  std::map<FailedTest, unsigned> doubts_;
};

}  // namespace

void judge_branches(TrialRunner& runner, BranchVerdicts& verdicts) {
  CulpritSearch(runner, verdicts).run();
}

}  // namespace testwake::ci
