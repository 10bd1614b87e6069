#include "testwake/policy/admit.hpp"

#include "catch.hpp"
#include "combinations.hpp"

namespace admit_test {

using namespace combinations;
using namespace testwake;
using namespace testwake::policy;

// A test's pass after its builds, with whole evidence.
Evidence sound() {
  return {.status = Status::Passed,
          .flaw = Flaw::None,
          .has_key = true,
          .is_test = true,
          .inputs_modified = false,
          .producer_inputs_modified = false,
          .lacked_producer = false,
          .traced = true,
          .whole = true,
          .used_server = false,
          .read_unrepeatable = false,
          .changed_sources = false,
          .producers_transparent = true,
          .read_dependency_sources = false,
          .left_units_out = false,
          .reused_units = false,
          .reused_reads_changed = false,
          .reused_remote_units = false,
          .reuse_is_on = true,
          .failures_are_replayed = true};
}

bool keeps_anything(const Admission& admission) {
  return admission.on_inputs || admission.on_outputs || admission.on_reads || admission.units;
}

TEST_CASE("with evidence that nobody has filled in, nothing is stored") {
  CHECK(!keeps_anything(admit({})));
  CHECK(!keeps_anything(admit({.status = Status::Passed, .flaw = Flaw::None, .has_key = true})));
  CHECK(!shows_unneeded({}, {}));
  const Admission all = admit(sound());
  CHECK((all.on_inputs && all.on_outputs && all.on_reads && all.units && all.shareable));
}

TEST_CASE("what keeps an attempt from being stored at all") {
  Evidence one = sound();
  const auto may_keep = [&] {
    const bool has_verdict = one.status == Status::Passed || one.status == Status::NoTests ||
                             one.status == Status::Failed;
    const bool effects_are_known =
        !one.changed_sources && (one.declares_outputs || (one.traced && !one.used_server));
    return has_verdict && one.flaw == Flaw::None && one.has_key && !one.inputs_modified &&
           !one.lacked_producer && !one.read_unrepeatable && (one.is_test || effects_are_known);
  };
  CHECK(exceptions({up_to(one.status, Status::OtherShard), up_to(one.flaw, Flaw::UnitsMissing),
                    either(one.has_key), either(one.is_test), either(one.inputs_modified),
                    either(one.lacked_producer), either(one.traced), either(one.used_server),
                    either(one.declares_outputs), either(one.changed_sources),
                    either(one.read_unrepeatable)},
                   [&] {
                     const Admission admission = admit(one);
                     return keeps_anything(admission) == may_keep() &&
                            admission.why.empty() == may_keep();
                   }) == 0);
}

TEST_CASE("on which bases a pass is stored") {
  Evidence one = sound();
  one.declares_outputs = true;
  const auto is_right = [&] {
    const Admission got = admit(one);
    if (one.left_units_out) return !got.on_inputs && !got.on_outputs && !got.on_reads;
    const bool folds = !one.producer_inputs_modified;
    const bool rests_on_others = one.reused_units && one.reused_remote_units;
    return got.units == folds && got.on_inputs == (folds && !one.reused_units) &&
           got.on_outputs == (one.traced && !one.used_server && one.producers_transparent &&
                              !one.read_dependency_sources && !one.reused_units) &&
           got.on_reads == (folds && one.whole && one.reuse_is_on &&
                            !(one.reused_units && one.reused_reads_changed)) &&
           got.as_mirror == rests_on_others && got.shareable == !rests_on_others;
  };
  CHECK(exceptions({each_of(one.status, {Status::Passed, Status::NoTests}), either(one.is_test),
                    either(one.producer_inputs_modified), either(one.traced), either(one.whole),
                    either(one.used_server), either(one.producers_transparent),
                    either(one.read_dependency_sources), either(one.left_units_out),
                    either(one.reused_units), either(one.reused_reads_changed),
                    either(one.reused_remote_units), either(one.reuse_is_on)},
                   is_right) == 0);
}

TEST_CASE("a failure is stored only on its inputs, here, and never for a build") {
  Evidence one = sound();
  one.status = Status::Failed;
  CHECK(exceptions(
            {either(one.is_test), either(one.is_build), either(one.failures_are_replayed),
             either(one.producer_inputs_modified), either(one.left_units_out),
             either(one.reused_units), either(one.reused_remote_units), either(one.used_server)},
            [&] {
              const Admission got = admit(one);
              return !got.on_outputs && !got.on_reads && !got.shareable && !got.as_mirror &&
                     got.on_inputs ==
                         (one.failures_are_replayed && !one.is_build && !one.used_server &&
                          !one.producer_inputs_modified && !one.left_units_out);
            }) == 0);
}

TEST_CASE("a build is unneeded in just one case") {
  Evidence one = sound();
  BuildUse use;
  CHECK(
      exceptions({each_of(one.status, {Status::Passed, Status::Flaky, Status::Failed,
                                       Status::Timeout, Status::Cancelled}),
                  either(one.is_test), either(one.traced), either(one.used_server),
                  either(one.left_units_out), either(one.reused_units), either(use.is_transparent),
                  either(use.used_ignored_file), either(use.used_file_that_it_wrote)},
                 [&] { return !shows_unneeded(one, use); }) == 1);
  CHECK(shows_unneeded(sound(), {true, false, false}));
}

TEST_CASE("a result without its builds stands only on a whole trace of a pass") {
  Evidence one = sound();
  CHECK(exceptions({each_of(one.status, {Status::Passed, Status::Failed, Status::Timeout}),
                    either(one.traced), either(one.used_server)},
                   [&] { return !stands_without_builds(one); }) == 1);
  CHECK(stands_without_builds(sound()));
}

TEST_CASE("what each status does to earlier passes and to the exit code") {
  const auto [status, withdraws, good, good_in_quarantine] =
      GENERATE(table<Status, bool, bool, bool>({
          {Status::Unaffected, true, true, true},
          {Status::NoTests, false, true, true},
          {Status::Run, true, false, false},
          {Status::Passed, false, true, true},
          {Status::Flaky, true, true, true},
          {Status::Failed, true, false, true},
          {Status::Timeout, true, false, true},
          {Status::Blocked, true, false, false},
          {Status::Cancelled, false, false, false},
          {Status::OtherShard, true, true, true},
          {static_cast<Status>(99), true, false, false},
      }));
  CHECK(withdraws_passes(status) == withdraws);
  CHECK(is_good({.status = status, .quarantined = true}) == good_in_quarantine);
  const Result result{.status = status};
  CHECK(has_passed(Outcome{.results = {{.status = Status::Passed}, result}}) == good);
  CHECK(has_passed(Outcome{.producers = {{0, result}}}) == good);
  CHECK(has_passed(Summary{.projects = {{.result = result}}}) == good);
  CHECK(has_passed(Summary{.builds = {{.result = result}}}) == good);
  CHECK(!has_passed(Outcome{.results = {result}, .signal = 2}));
  CHECK(!has_passed(Summary{.projects = {{.result = result}}, .problems = {"a shard is missing"}}));
}

TEST_CASE("an audit fails only where what it drew has failed") {
  const UnitResult drawn{.verdict = UnitResult::Verdict::Failed, .reusing = Reusing::Audited};
  const UnitResult other{.verdict = UnitResult::Verdict::Failed};
  CHECK(fails_audit(Reusing::Audited, {.status = Status::Failed}));
  CHECK(fails_audit(Reusing::Nothing, {.status = Status::Failed, .units = {drawn}}));
  CHECK(!fails_audit(Reusing::Nothing, {.status = Status::Failed, .units = {other}}));
  CHECK(!fails_audit(Reusing::Audited, {.status = Status::Passed}));
}

TEST_CASE("by default, a failed audit suspends reuse only once a rerun confirms it") {
  const UnitResult drawn{.verdict = UnitResult::Verdict::Failed, .reusing = Reusing::Audited};
  const UnitResult other{.verdict = UnitResult::Verdict::Failed};
  const Result once{.status = Status::Failed, .attempts = 1, .units = {drawn}};
  const Result twice{.status = Status::Failed, .attempts = 2, .units = {drawn}};
  CHECK(confirms_audit(once, Reuse::Auto));
  CHECK(!confirms_audit(once, Reuse::On));
  CHECK(!confirms_audit(twice, Reuse::Auto));
  CHECK(!confirms_audit({.status = Status::Failed, .units = {drawn, other}}, Reuse::Auto));
  CHECK(!suspends_reuse(Reusing::Nothing, once, Reuse::Auto));
  CHECK(suspends_reuse(Reusing::Nothing, once, Reuse::On));
  CHECK(suspends_reuse(Reusing::Nothing, twice, Reuse::Auto));
}

}  // namespace admit_test
