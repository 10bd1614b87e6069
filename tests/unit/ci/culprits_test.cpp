#include "testwake/ci/culprits.hpp"

#include <functional>

#include "catch.hpp"
#include "testwake/base/text.hpp"

namespace {

using testwake::Branch;
using testwake::contains;
using testwake::ci::Members;

struct ModelTest {
  std::string project;
  Members suspects;
  std::function<bool(const Members&, bool is_alone)> fails;
};

class ModelRunner final : public testwake::ci::TrialRunner {
 public:
  explicit ModelRunner(std::vector<ModelTest> tests) : tests_(std::move(tests)) {}

  testwake::ci::Trial test_all(const Members& members) override {
    ++full_runs;
    return test(members, nullptr);
  }
  testwake::ci::Trial test_afresh(const Members& members, const std::string& /*project*/) override {
    return test_all(members);
  }
  testwake::ci::Trial test_only(const Members& members,
                                const testwake::FailedTests& tests) override {
    ++narrow_runs;
    return test(members, &tests);
  }

  // A letter for each branch.
  std::string judge(size_t branches) {
    verdicts.branches.resize(branches);
    testwake::ci::judge_branches(*this, verdicts);
    std::string letters;
    for (const Branch& branch : verdicts.branches)
      letters += std::string_view("bfc.").at(static_cast<size_t>(branch.status));
    return letters;
  }

  testwake::BranchVerdicts verdicts;
  size_t full_runs = 0;
  size_t narrow_runs = 0;

 private:
  testwake::ci::Trial test(const Members& members, const testwake::FailedTests* only) {
    testwake::ci::Trial trial;
    for (auto [project, suspects, fails] : tests_) {
      const testwake::FailedTest name{project};
      if ((only != nullptr && !contains(*only, name)) || !fails(members, only != nullptr)) continue;
      std::erase_if(suspects, [&](size_t branch) { return !contains(members, branch); });
      trial.failures[name] = trial.reaching[project] = suspects;
    }
    return trial;
  }

  std::vector<ModelTest> tests_;
};

auto fails_with(Members all) {
  return [all = std::move(all)](const Members& members, bool /*is_alone*/) {
    return std::ranges::includes(members, all);
  };
}

}  // namespace

TEST_CASE("every culprit is found, whatever the suspects are") {
  for (size_t culprit = 0; culprit < 6; ++culprit) {
    std::string expected(6, '.');
    expected[culprit] = 'f';
    for (const Members& suspects :
         {Members{culprit}, Members{0, 1, 2, 3, 4, 5}, Members{}, Members{(culprit + 1) % 6}}) {
      ModelRunner runner({{"a", suspects, fails_with({culprit})}});
      CHECK(runner.judge(6) == expected);
      CHECK(runner.full_runs == 2);
      if (suspects == Members{culprit}) CHECK(runner.narrow_runs == 3);
    }
  }
  CHECK(ModelRunner({{"a", {1}, fails_with({1})}, {"b", {2, 3}, fails_with({3})}}).judge(4) ==
        ".f.f");
  CHECK(ModelRunner({{"a", {0, 2}, fails_with({0, 2})}}).judge(3) == "..f");
}

TEST_CASE("a test that fails only beside others still finds its culprit") {
  ModelRunner runner({{"a", {0, 1}, [](const Members& members, bool is_alone) {
                         return !is_alone && contains(members, 0U);
                       }}});
  CHECK(runner.judge(3) == "f..");
  CHECK(runner.verdicts.flaky.empty());
}

TEST_CASE("a red base blocks the branches that reach it, and hides no culprit") {
  const auto if_reached = [](const Members& members, bool is_alone) {
    return is_alone || contains(members, 0U);
  };
  const auto needs_first = [](const Members& members, bool /*is_alone*/) {
    return contains(members, 1U) && !contains(members, 0U);
  };
  CHECK(ModelRunner({{"a", {0}, if_reached}, {"b", {1}, needs_first}}).judge(3) == "bf.");
  ModelRunner runner({{"a", {0}, if_reached}, {"b", {1, 2}, fails_with({2})}});
  CHECK(runner.judge(3) == "b.f");
  CHECK(runner.verdicts.base_failures == testwake::FailedTests{{"a"}});
}

TEST_CASE("a flaky test is no branch's fault, and no pass while it fails") {
  const auto following = [](std::string_view outcomes) {
    return
        [outcomes, next = std::make_shared<size_t>()](const Members& /*members*/, bool /*alone*/) {
          return outcomes[(*next)++ % outcomes.size()] == 'x';
        };
  };
  ModelRunner once({{"a", {0}, following("x...")}});
  CHECK(once.judge(2) == "..");
  CHECK(once.verdicts.flaky == testwake::FailedTests{{"a"}});
  CHECK(ModelRunner({{"a", {0}, following("xx....")}}).judge(2) == "..");
  CHECK(ModelRunner({{"a", {0}, following("x.")}}).judge(2) == "b.");
}
