#include "testwake/policy/admit.hpp"

#include <algorithm>
#include <span>

namespace testwake::policy {
namespace {

bool is_clean_pass(Status status) { return status == Status::Passed || status == Status::NoTests; }

std::string_view reason_to_drop(const Evidence& evidence) {
  if (!evidence.has_key) return "it has no key";
  if (evidence.flaw != Flaw::None) return describe(evidence.flaw);
  if (!is_clean_pass(evidence.status) && evidence.status != Status::Failed)
    return "it has no verdict";
  if (evidence.inputs_modified) return "an input changed during the run";
  if (evidence.lacked_producer) return "it ran before a build that it needs";
  if (evidence.read_unrepeatable) return "it read a named pipe";
  if (evidence.is_test) return "";
  // A replay replaces all that the command does, so all of that has to be known.
  if (!evidence.traced && !evidence.declares_outputs) return "its outputs are not known";
  if (evidence.used_server && !evidence.declares_outputs) return "it connected to a server";
  if (evidence.changed_sources) return "it changed a file that git does not ignore";
  return "";
}

std::string_view reason_against_outputs(const Evidence& evidence) {
  if (!evidence.traced || evidence.reused_units) return "not all its reads were seen";
  if (evidence.used_server) return "it connected to a server";
  if (!evidence.producers_transparent) return "not all the effects of its builds are known";
  return evidence.read_dependency_sources ? "it reads a dependency's sources too" : "";
}

}  // namespace

Admission admit(const Evidence& evidence) {
  if (const auto why = reason_to_drop(evidence); !why.empty()) return {.why = why};
  const bool folds_producers = !evidence.producer_inputs_modified;
  Admission admission{.units = folds_producers};
  if (evidence.left_units_out) return admission;
  if (evidence.status == Status::Failed) {
    // A build's failure would also block all that comes after it.
    // A server that failed it may answer otherwise next time.
    admission.on_inputs = folds_producers && evidence.failures_are_replayed && !evidence.is_build &&
                          !evidence.used_server;
    return admission;
  }
  // A pass that has reused units answers only where reuse is allowed.
  admission.on_inputs = folds_producers && !evidence.reused_units;
  admission.why_not_on_outputs = reason_against_outputs(evidence);
  admission.on_outputs = admission.why_not_on_outputs.empty();
  admission.on_reads = folds_producers && evidence.reuse_is_on && evidence.whole &&
                       !(evidence.reused_units && evidence.reused_reads_changed);
  admission.as_mirror = evidence.reused_units && evidence.reused_remote_units;
  admission.shareable = !admission.as_mirror;
  return admission;
}

bool stands_without_builds(const Evidence& evidence) {
  return evidence.status == Status::Cancelled ||
         (evidence.traced && !evidence.used_server && !is_failure(evidence.status));
}

bool shows_unneeded(const Evidence& evidence, const BuildUse& use) {
  return evidence.is_test && is_clean_pass(evidence.status) && stands_without_builds(evidence) &&
         !evidence.left_units_out && !evidence.reused_units && use.is_transparent &&
         !use.used_ignored_file && !use.used_file_that_it_wrote;
}

bool withdraws_passes(Status status) {
  return !is_clean_pass(status) && status != Status::Cancelled;
}

bool fails_audit(Reusing reusing, const Result& result) {
  const auto is_failed_audit = [](const UnitResult& unit) {
    return unit.reusing == Reusing::Audited && unit.verdict == UnitResult::Verdict::Failed;
  };
  return is_failure(result.status) &&
         (reusing == Reusing::Audited ||
          std::any_of(result.units.begin(), result.units.end(), is_failed_audit));
}

bool confirms_audit(const Result& result, Reuse reuse) {
  const auto is_other_failure = [](const UnitResult& unit) {
    return unit.reusing != Reusing::Audited && unit.verdict == UnitResult::Verdict::Failed;
  };
  return reuse == Reuse::Auto && result.attempts < 2 && fails_audit(Reusing::Nothing, result) &&
         std::none_of(result.units.begin(), result.units.end(), is_other_failure);
}

bool suspends_reuse(Reusing reusing, const Result& result, Reuse reuse) {
  return fails_audit(reusing, result) && (reuse != Reuse::Auto || result.attempts > 1);
}

bool is_good(const Result& result) {
  constexpr Status kGood[] = {Status::Unaffected, Status::NoTests, Status::Passed, Status::Flaky,
                              Status::OtherShard};
  return contains(kGood, result.status) || failed_in_quarantine(result);
}

bool has_passed(const Outcome& outcome) {
  return outcome.signal == 0 &&
         std::all_of(outcome.results.begin(), outcome.results.end(), is_good) &&
         std::all_of(outcome.producers.begin(), outcome.producers.end(),
                     [](const ProducerResult& producer) { return is_good(producer.result); });
}

bool has_passed(const Summary& summary) {
  const auto all_good = [](const std::vector<SummaryRow>& rows) {
    return std::all_of(rows.begin(), rows.end(),
                       [](const SummaryRow& row) { return is_good(row.result); });
  };
  return summary.problems.empty() && all_good(summary.projects) && all_good(summary.builds);
}

bool has_passed_already(const Plan& plan) {
  return std::ranges::all_of(std::span(plan.decisions).first(plan.goals), is_good,
                             &Decision::result);
}

bool is_only_unfinished(const Outcome& outcome) {
  return outcome.spent_budget && outcome.signal == 0 &&
         std::ranges::none_of(outcome.results, is_fatal) &&
         std::ranges::none_of(outcome.producers, is_fatal, &ProducerResult::result);
}

}  // namespace testwake::policy
