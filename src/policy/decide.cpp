#include "testwake/policy/decide.hpp"

#include <algorithm>

namespace testwake::policy {
namespace {

using Basis = Record::Basis;
using Origin = Record::Origin;

bool is_finished(Producers producers) {
  return producers == Producers::Opaque || producers == Producers::Ready;
}

// Until its producers finish, the files that they make may be stale, and so prove nothing.
std::string_view refusal_by_producers(const Record& record, const Facts& facts) {
  // The base has passed with what unaffected builds make of it, so only the files on disk are in
  // doubt.
  const bool is_about_disk =
      facts.reach == Reach::InDoubt && !facts.learned_are_stale && record.status != Status::Failed;
  if (facts.learned_producers != Producers::Ready && !is_about_disk)
    return "it reads what a build makes, and that build's effects are not all known";
  if (record.basis == Basis::Outputs &&
      (facts.producers != Producers::Ready || facts.lacks_a_build))
    return "not all the effects of its builds are known";
  // A producer that runs may remove them again. A test's reports are nobody's input.
  const bool has_outputs = !facts.is_test && record.files != Record::Files::None;
  if (has_outputs && facts.producers == Producers::Pending) return "its builds come first";
  // The same inputs may give other bytes, such as a time or a commit's id.
  if (has_outputs && record.basis != Basis::Outputs && !record.same_producer_outputs)
    return "its builds have given other outputs since";
  return "";
}

std::string_view refusal_by_evidence(const Record& record, const Facts& facts) {
  if (!record.whole && record.basis != Basis::Inputs) return "not all its reads were seen";
  if (!record.whole && record.origin == Origin::Server && facts.traceable)
    return "it was not traced there, and would be here";
  if (!record.covers_local_reads && (!record.whole || record.origin == Origin::Server))
    return "its key lacks a file that it is known to read";
  const bool is_shared = record.origin == Origin::Server || record.origin == Origin::Mirror;
  if (is_shared && record.failed_here) return "the same inputs have failed here";
  return "";
}

// A failure is replayed only to spare the wait for a result that the user has just seen.
std::string_view refusal_of_failure(const Record& record, const Options& options) {
  if (record.basis != Basis::Inputs || record.origin != Origin::ThisMachine)
    return "it failed elsewhere, or on other inputs";
  if (record.age_seconds < 0 || record.age_seconds >= options.failure_seconds)
    return "its failure has expired";
  if (options.retry_failed || record.attempts <= options.retries) return "it may be tried again";
  return "";
}

}  // namespace

Reach reach_of(const Signals& signals) {
  if (signals.input_changed || signals.read_changed || signals.producer_affected ||
      signals.demanded) {
    return Reach::Affected;
  }
  return signals.unproven && !signals.files_named ? Reach::InDoubt : Reach::Unaffected;
}

std::string_view refusal(const Record& record, const Facts& facts, const Options& options) {
  if (record.origin == Origin::ThisRun) {
    const bool is_confirmed =
        std::min(facts.producers, facts.learned_producers) == Producers::Ready;
    return is_confirmed ? "" : "not all the effects of its builds are known";
  }
  if (const auto why = refusal_by_producers(record, facts); !why.empty()) return why;
  if (!options.replays) return "this run replays nothing";
  if (const auto why = refusal_by_evidence(record, facts); !why.empty()) return why;
  if (facts.has_hidden_products) return "others use what it leaves in a temporary or cache folder";
  if (record.files == Record::Files::Lost) return "its outputs cannot be restored";
  if (options.timeout && record.seconds > *options.timeout)
    return "it took longer than the timeout";
  if (record.status == Status::Passed || record.status == Status::NoTests) return "";
  return record.status == Status::Failed ? refusal_of_failure(record, options)
                                         : "it has no verdict";
}

ReuseVerdict decide_reuse(const Facts& facts, const Options& options) {
  if (options.reuse == Reuse::Off) return {Reusing::Nothing, "reuse is off"};
  // Someone who asks for a failure to be run again wants a run.
  if (!options.replays || options.retry_failed)
    return {Reusing::Nothing, "this run reuses nothing"};
  if (facts.is_always_run) return {Reusing::Nothing, "it has `always = true`"};
  const bool is_auto = options.reuse == Reuse::Auto;
  if (is_auto && options.tests_all) return {Reusing::Nothing, "--all goes by declared inputs"};
  if (is_auto && facts.piece == Piece::UnitInProcess)
    return {Reusing::Nothing, "it shares a process with other tests"};
  if (facts.learned_producers != Producers::Ready)
    return {Reusing::Nothing, "it reads what a build makes"};
  if (options.reuse == Reuse::Observe) return {Reusing::Observed, "reuse only observes"};
  if (facts.suspended) return {Reusing::Nothing, "a failed audit has suspended reuse"};
  // By default, no runner is started for the audit alone.
  const bool may_be_audited = !is_auto || facts.piece != Piece::Action;
  if (facts.drawn_for_audit && may_be_audited)
    return {Reusing::Audited, "it was drawn for the audit"};
  return {Reusing::Reused};
}

Verdict decide(const Facts& facts, std::span<const Record> records, const Options& options) {
  using Kind = Verdict::Kind;
  if (facts.reach == Reach::Unaffected) return {Kind::Unaffected};
  const Producers producers = std::min(facts.producers, facts.learned_producers);
  if (producers == Producers::Failed) return {Kind::Blocked};
  Verdict run{is_finished(producers) ? Kind::Run : Kind::AfterProducers};
  for (size_t at = 0; at < records.size(); ++at) {
    const Record& record = records[at];
    run.why = refusal(record, facts, options);
    if (!run.why.empty()) continue;
    Reusing reusing = Reusing::Nothing;
    if (record.basis == Basis::Reads) {
      const ReuseVerdict reuse = decide_reuse(facts, options);
      reusing = run.reusing = reuse.reusing;
      run.why = reuse.why;
      if (reusing != Reusing::Reused) continue;
    }
    const bool ends_doubt = facts.reach == Reach::InDoubt && record.origin != Origin::ThisRun &&
                            record.status != Status::Failed;
    return {ends_doubt ? Kind::Unaffected : Kind::Replay, at, reusing};
  }
  return run;
}

bool needs_producer(const Need& need, const Options& options) {
  return !(need.is_guessed && (need.is_doubted || (need.shown_unneeded && options.replays)));
}

}  // namespace testwake::policy
