// The part of Lookup that asks the shared cache. One request for each project brings both steps:
// its sets of reads, and the keys that passed with them.
#include "../selection/shared_reads.hpp"
#include "lookup.hpp"
#include "testwake/trace/probe.hpp"

namespace testwake::engine {
namespace {

Result result_of(const cache::SharedPass& pass) {
  return {.status = pass.no_tests ? Status::NoTests : Status::Passed,
          .cached = true,
          .seconds = pass.seconds,
          .attempts = 1,
          .age_seconds = std::max(static_cast<double>(wall_clock_ns() - pass.stored_ns) / 1e9, 0.0),
          .note = std::string(kSharedNote)};
}

}  // namespace

void Lookup::ask_shared_cache(const std::vector<Open>& open) {
  if (!session_.cache || !session_.shared || open.empty()) return;
  std::vector<Question> questions;
  std::vector<Digest> subjects;
  for (const auto& [project, decision] : open) {
    if (!replays_ || !decision->fingerprint || decision->reusing == Reusing::Audited) continue;
    for (const bool for_reuse : {false, true}) {
      if (for_reuse && !may_reuse(*project)) continue;
      const Digest subject =
          for_reuse ? reuse_subject(*decision->fingerprint) : decision->fingerprint->key;
      if (session_.cache->has_failed(subject)) continue;
      questions.push_back({project, decision, for_reuse});
      subjects.push_back(subject);
    }
  }
  const auto answers = session_.shared->passes(subjects);
  std::vector<std::pair<Digest, Result*>> outputs;
  for (size_t at = 0; at < questions.size(); ++at) {
    const cache::SharedPass* taken = take_shared_pass(questions[at], answers[at]);
    if (taken == nullptr || taken->output.empty()) continue;
    outputs.emplace_back(taken->output, &questions[at].decision->result);
  }
  session_.shared->fetch_outputs(outputs);
}

const cache::SharedPass* Lookup::take_shared_pass(const Question& question,
                                                  const std::vector<cache::SharedPass>& passes) {
  const Project& project = *question.project;
  Decision& decision = *question.decision;
  if (decision.result.cached || !decision.fingerprint) return nullptr;
  const Fingerprint& fingerprint = *decision.fingerprint;
  for (const auto& pass : passes) {
    if (!covers_local_reads(question, pass)) continue;
    const auto seen = states_.of(project, pass.reads);
    const Digest key = question.for_reuse      ? reuse_key(fingerprint, seen)
                       : project.tracing.trace ? widened_key(fingerprint, seen)
                                               : fingerprint.key;
    Result result = result_of(pass);
    if (key != pass.key || !satisfies_limits(result, session_.request, project)) continue;
    if (question.for_reuse) {
      offer_reuse(project, std::move(result), decision);
      if (!decision.result.cached) return nullptr;
    } else {
      decision.reusing = Reusing::Nothing;
      decision.result = std::move(result);
    }
    decision.missed_by_variables.clear();
    // A pass does not say whether its run was shared.
    const bool is_provisional = project.tracing.trace && !question.for_reuse &&
                                (!pass.traced || project.tests.front().membership);
    decision.borrowed = {is_provisional ? provisional_key(key) : key, pass.reads,
                         pass.trigger_reads, question.for_reuse};
    return &pass;
  }
  return nullptr;
}

// A pass stands in for a run here, so its key must cover all that this machine knows the tests to
// read, or would learn by running them.
bool Lookup::covers_local_reads(const Question& question, const cache::SharedPass& pass) const {
  const Project& project = *question.project;
  const auto plausible = [&](const Read& read) { return could_be_recorded(session_, read); };
  if (!std::all_of(pass.reads.begin(), pass.reads.end(), plausible) ||
      !std::all_of(pass.trigger_reads.begin(), pass.trigger_reads.end(), plausible)) {
    return false;
  }
  if (!project.tracing.trace) return true;
  const cache::LocalCache& local = session_.cache.value();
  ReadSet known;
  if (!pass.traced) {
    const auto last = local.last_run(project);
    const bool would_see_all = question.decision->untraced.empty() &&
                               (!last || last->unseen.empty()) && trace::can_trace();
    if (would_see_all || question.for_reuse) return false;
    known = session_.shared->trigger_reads(project);
  }
  for (auto& seen : local.trigger_reads(project)) {
    if (seen.age == 0 || !pass.traced) known.push_back(std::move(seen.read));
  }
  return std::all_of(known.begin(), known.end(),
                     [&](const Read& read) { return covers(pass.reads, read); });
}

}  // namespace testwake::engine
