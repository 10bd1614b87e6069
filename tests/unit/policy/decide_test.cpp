#include "testwake/policy/decide.hpp"

#include "catch.hpp"
#include "combinations.hpp"

namespace decide_test {

using namespace combinations;
using namespace testwake;
using namespace testwake::policy;
using Basis = Record::Basis;
using Origin = Record::Origin;
using Files = Record::Files;
using Kind = Verdict::Kind;

// A pass of a test with no producers, which nothing speaks against.
struct Case {
  Record record{.origin = Origin::ThisMachine,
                .status = Status::Passed,
                .files = Files::None,
                .whole = true,
                .covers_local_reads = true,
                .same_producer_outputs = true,
                .seconds = 5};
  Facts facts{.is_test = true,
              .producers = Producers::Ready,
              .learned_producers = Producers::Ready,
              .lacks_a_build = false,
              .has_hidden_products = false,
              .suspended = false,
              .drawn_for_audit = false,
              .is_always_run = false};
  Options options{.replays = true, .failure_seconds = 60, .reuse = Reuse::On};

  Verdict verdict() const { return decide(facts, std::span(&record, 1), options); }
  bool skips() const {
    return verdict().kind == Kind::Replay || verdict().kind == Kind::Unaffected;
  }
};

TEST_CASE("with facts that nobody has filled in, nothing is skipped") {
  const Record record;
  CHECK(decide({}, {}, {}).kind == Kind::AfterProducers);
  CHECK(decide({}, std::span(&record, 1), {.replays = true}).kind == Kind::AfterProducers);
  CHECK(decide_reuse({}, {.replays = true, .reuse = Reuse::On}).reusing == Reusing::Nothing);
  CHECK(needs_producer({}, {.replays = true}));
  CHECK(Case().verdict().kind == Kind::Replay);
}

TEST_CASE("any signal selects, and only a doubt can be ended by a pass") {
  Signals signals;
  CHECK(exceptions({either(signals.input_changed), either(signals.read_changed),
                    either(signals.producer_affected), either(signals.demanded),
                    either(signals.unproven), either(signals.files_named)},
                   [&] {
                     if (signals.input_changed || signals.read_changed ||
                         signals.producer_affected || signals.demanded) {
                       return reach_of(signals) == Reach::Affected;
                     }
                     const bool is_doubted = signals.unproven && !signals.files_named;
                     return reach_of(signals) == (is_doubted ? Reach::InDoubt : Reach::Unaffected);
                   }) == 0);
}

TEST_CASE("without a record, the producers decide between running, waiting and being blocked") {
  const auto [declared, learned, wanted] = GENERATE(table<Producers, Producers, Kind>({
      {Producers::Ready, Producers::Ready, Kind::Run},
      {Producers::Opaque, Producers::Ready, Kind::Run},
      {Producers::Ready, Producers::Opaque, Kind::Run},
      {Producers::Restoring, Producers::Ready, Kind::AfterProducers},
      {Producers::Opaque, Producers::Pending, Kind::AfterProducers},
      {Producers::Failed, Producers::Pending, Kind::Blocked},
      {Producers::Ready, Producers::Failed, Kind::Blocked},
  }));
  CHECK(decide({.producers = declared, .learned_producers = learned}, {}, {}).kind == wanted);
}

TEST_CASE("when a record answers, by how its producers stand") {
  Case one;
  Record& record = one.record;
  Facts& facts = one.facts;
  const auto may_skip = [&] {
    if (facts.reach == Reach::Unaffected) return true;
    if (facts.producers == Producers::Failed || facts.learned_producers == Producers::Failed)
      return false;
    if (record.files == Files::Lost || facts.has_hidden_products) return false;
    if (facts.learned_producers != Producers::Ready) {
      const bool asks_about_disk = facts.reach == Reach::InDoubt && !facts.learned_are_stale;
      if (!asks_about_disk || record.basis == Basis::Reads) return false;
    }
    if (record.basis == Basis::Outputs)
      return facts.producers == Producers::Ready && !facts.lacks_a_build;
    if (facts.is_test || record.files == Files::None) return true;
    return facts.producers != Producers::Pending && record.same_producer_outputs;
  };
  CHECK(exceptions({up_to(facts.reach, Reach::Unaffected), either(facts.is_test),
                    up_to(facts.producers, Producers::Ready),
                    up_to(facts.learned_producers, Producers::Ready),
                    either(facts.learned_are_stale), either(facts.has_hidden_products),
                    either(facts.lacks_a_build), up_to(record.basis, Basis::Reads),
                    up_to(record.files, Files::None), either(record.same_producer_outputs)},
                   [&] { return one.skips() == may_skip(); }) == 0);
}

TEST_CASE("when a pass answers, by where it is from and what was seen of it") {
  Case one;
  Record& record = one.record;
  const auto may_skip = [&] {
    if (!one.options.replays || (!record.whole && record.basis != Basis::Inputs)) return false;
    switch (record.origin) {
      case Origin::Server:
        return !record.failed_here && record.covers_local_reads &&
               (record.whole || !one.facts.traceable);
      case Origin::Mirror:
        return !record.failed_here && (record.whole || record.covers_local_reads);
      default:
        return record.whole || record.covers_local_reads;
    }
  };
  CHECK(exceptions(
            {up_to(record.origin, Origin::ThisMachine), up_to(record.basis, Basis::Reads),
             either(record.whole), either(record.covers_local_reads), either(record.failed_here),
             either(one.facts.traceable), either(one.options.replays)},
            [&] { return one.skips() == may_skip(); }) == 0);
}

TEST_CASE("when a result answers, by its status and this run's limits") {
  Case one;
  Record& record = one.record;
  Options& options = one.options;
  const auto may_skip = [&] {
    if (options.timeout == 1.0) return false;
    if (record.status == Status::Passed || record.status == Status::NoTests) return true;
    return record.status == Status::Failed && record.origin == Origin::ThisMachine &&
           record.basis == Basis::Inputs && record.age_seconds == 10 && !options.retry_failed &&
           record.attempts > options.retries;
  };
  CHECK(exceptions(
            {up_to(record.status, Status::OtherShard), up_to(record.origin, Origin::ThisMachine),
             up_to(record.basis, Basis::Outputs), each_of(record.age_seconds, {-1.0, 10.0, 60.0}),
             each_of(record.attempts, {1U, 2U}), each_of(options.retries, {0U, 1U, 2U}),
             either(options.retry_failed),
             each_of<std::optional<double>>(options.timeout, {std::nullopt, 1.0, 5.0})},
            [&] { return one.skips() == may_skip(); }) == 0);
}

TEST_CASE("a pass on reads alone answers only where reuse is on and nothing stops it") {
  Case one;
  one.record.basis = Basis::Reads;
  const auto wanted = [&] {
    if (one.options.reuse == Reuse::Off || !one.options.replays || one.options.retry_failed)
      return Reusing::Nothing;
    const bool is_auto = one.options.reuse == Reuse::Auto;
    if (one.facts.is_always_run ||
        (is_auto && (one.options.tests_all || one.facts.piece == Piece::UnitInProcess)))
      return Reusing::Nothing;
    if (one.options.reuse == Reuse::Observe) return Reusing::Observed;
    if (one.facts.suspended) return Reusing::Nothing;
    if (is_auto && one.facts.piece == Piece::Action) return Reusing::Reused;
    return one.facts.drawn_for_audit ? Reusing::Audited : Reusing::Reused;
  };
  CHECK(exceptions({up_to(one.options.reuse, Reuse::Auto), either(one.options.replays),
                    either(one.options.retry_failed), either(one.options.tests_all),
                    either(one.facts.suspended), either(one.facts.drawn_for_audit),
                    either(one.facts.is_always_run), up_to(one.facts.piece, Piece::Action)},
                   [&] {
                     return one.verdict().reusing == wanted() &&
                            decide_reuse(one.facts, one.options).reusing == wanted() &&
                            one.skips() == (wanted() == Reusing::Reused);
                   }) == 0);
}

TEST_CASE("a pass ends a doubt, and a failure is shown") {
  Case one;
  one.facts.reach = Reach::InDoubt;
  CHECK(one.verdict().kind == Kind::Unaffected);
  one.record.status = Status::Failed;
  CHECK(one.verdict().kind == Kind::Replay);
  // Unless it may be due to a stale output.
  one.facts.learned_producers = Producers::Pending;
  one.facts.learned_are_stale = false;
  CHECK(one.verdict().kind == Kind::AfterProducers);
}

TEST_CASE("an attempt that was held back stands only once all its producers' effects are known") {
  Case one;
  one.record = {.origin = Origin::ThisRun, .status = Status::Passed};
  CHECK(exceptions({up_to(one.facts.producers, Producers::Ready),
                    up_to(one.facts.learned_producers, Producers::Ready),
                    up_to(one.facts.reach, Reach::InDoubt), either(one.facts.learned_are_stale),
                    either(one.options.replays)},
                   [&] {
                     const bool is_known = one.facts.producers == Producers::Ready &&
                                           one.facts.learned_producers == Producers::Ready;
                     return one.skips() == is_known && one.verdict().kind != Kind::Unaffected;
                   }) == 0);
}

TEST_CASE("the first record that nothing speaks against answers") {
  const Case one;
  std::vector<Record> records(3, one.record);
  records[0].files = Files::Lost;
  CHECK(decide(one.facts, records, one.options).record == 1);
  records.resize(1);
  CHECK(decide(one.facts, records, one.options).why == "its outputs cannot be restored");
}

TEST_CASE("only a guessed build that was shown to be unneeded is left out") {
  Need need;
  Options options;
  CHECK(exceptions({either(need.is_guessed), either(need.shown_unneeded), either(options.replays)},
                   [&] { return needs_producer(need, options); }) == 1);
  CHECK(!needs_producer({true, true}, {.replays = true}));
}

}  // namespace decide_test
