#include "recorder.hpp"

#include <fmt/core.h>

#include "../lookup/lookup.hpp"
#include "../selection/hidden_builds.hpp"
#include "../selection/shared_reads.hpp"
#include "input_folders.hpp"
#include "modified_reads.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/units.hpp"
#include "testwake/engine/secrets.hpp"
#include "unit_reads.hpp"

namespace testwake::engine {
namespace {

constexpr double kShortestPauseSeconds = 1;
// Checks take at most this share of the run.
constexpr double kCheckShare = 0.02;
// Enough for the branches that one person switches between.
constexpr size_t kMostReadSets = 8;
constexpr unsigned kUntracedRuns = 10;
// Each may hold its log open.
constexpr size_t kMostWaiting = 256;

void put_first(std::vector<ReadSet>& sets, const ReadSet& set) {
  std::erase(sets, set);
  sets.insert(sets.begin(), set);
  sets.resize(std::min(sets.size(), kMostReadSets));
}

bool is_clean_pass(const Result& result) {
  return result.status == Status::Passed || result.status == Status::NoTests;
}

bool fails_its_audit(const Decision& decision, const Result& result) {
  const auto is_failed_audit = [](const UnitResult& unit) {
    return unit.reusing == Reusing::Audited && unit.verdict == UnitResult::Verdict::Failed;
  };
  return is_failure(result.status) &&
         (decision.reusing == Reusing::Audited ||
          std::any_of(result.units.begin(), result.units.end(), is_failed_audit));
}

}  // namespace

Recorder::Recorder(Session& session, Fingerprinter& fingerprinter, const Plan& plan)
    : session_(session),
      fingerprinter_(fingerprinter),
      plan_(plan),
      units_(session),
      neighbours_(session, plan),
      next_check_(units::steady_seconds() + kShortestPauseSeconds) {}

void Recorder::add(size_t project, const Attempt& attempt, const TracedRun& run) {
  if (!session_.cache) return;
  const Decision& decision = plan_.decisions[project];
  if (run.units && decision.units && decision.fingerprint)
    units_.withdraw(plan_.workspace->projects[project], *decision.fingerprint, run.units->doubted);
  if (attempt.result.status == Status::Cancelled) return;
  withdraw_passes(project, attempt.result);
  neighbours_.note_end(project);
  learn_or_wait({project, attempt, run});
  while (auto released = waiting_.extract(project)) learn_or_wait(std::move(released.mapped()));
}

// What a failure has read must be known before it is shown.
void Recorder::learn_or_wait(Ended ended) {
  const bool may_wait = is_clean_pass(ended.attempt.result) && waiting_.size() < kMostWaiting;
  if (const auto neighbour = may_wait ? neighbours_.still_testing(ended.run) : std::nullopt) {
    waiting_.emplace(*neighbour, std::move(ended));
  } else {
    learn(ended);
  }
}

void Recorder::learn(const Ended& ended) {
  const auto& [project, attempt, run] = ended;
  const Decision& decision = plan_.decisions[project];
  const TracedRun own = run.is_attributed() ? own_part_of(run) : run;
  Observation observation = learn_reads(project, attempt.result, own);
  if (!observation.missing_inputs.empty()) undeclared_[project] = observation.missing_inputs;
  if (!attempt.storable || !decision.fingerprint) return;
  const bool has_records = decision.units && run.is_attributed() && observation.unseen.empty();
  UnitRecords units = has_records ? records_of(own, observation) : UnitRecords();
  observation.by_use.clear();
  pending_[project] = {attempt.result, std::move(observation), run.units, std::move(units)};
}

// An older result must not outlive the news of what the same inputs give now.
void Recorder::withdraw_passes(size_t project, const Result& result) {
  const Decision& decision = plan_.decisions[project];
  for (const auto& key : decision.keys) {
    session_.cache->forget(key);
    if (session_.shared) session_.cache->forget(session_.shared->mirror_key(key));
  }
  if (decision.fingerprint && !is_clean_pass(result)) note_failure(*decision.fingerprint);
  if (!fails_its_audit(decision, result)) return;
  session_.cache->set_suspended(plan_.workspace->projects[project], true);
  suspended_.push_back(project);
}

Observation Recorder::learn_reads(size_t project, const Result& result, const TracedRun& run) {
  const Project& own = plan_.workspace->projects[project];
  const Decision& decision = plan_.decisions[project];
  if (!own.tracing.trace) return {.unseen = decision.untraced};
  const auto earlier = with_shared_reads(session_, own, session_.cache->trigger_reads(own));
  Observation observation = observe(session_, project, run, earlier);
  const bool reuses = run.units && run.units->reuses && decision.units;
  const bool leaves_some_out = run.units && run.units->leaves_some_out;
  // A run that ends early has not made all its reads.
  if (own.tracing.reuse == Reuse::Off || result.status != Status::Passed || leaves_some_out)
    observation.all_reads.reset();
  if (observation.all_reads && reuses) {
    for (const auto& seen : decision.units->reused_reads)
      observation.all_reads->push_back(seen.read);
    sort_unique(*observation.all_reads);
  }
  remember_reads(own, observation, run);
  const bool passed =
      is_clean_pass(result) &&
      (observation.trigger_reads.empty() ||
       modified_read(session_, {session_, fingerprinter_}, observation, {}).empty());
  remember_trigger_reads(own, observation.trigger_reads,
                         !passed || leaves_some_out ? RunEnding::InDoubt
                         : reuses                   ? RunEnding::PassedInPart
                                                    : RunEnding::Passed);
  if (session_.shared) {
    session_.shared->note_trigger_reads(own, observation.trigger_reads,
                                        observation.unseen.empty() && !reuses && !leaves_some_out);
  }
  return observation;
}

// Whether or not its result can be stored, its reads say what it depends on.
void Recorder::remember_reads(const Project& project, const Observation& observation,
                              const TracedRun& run) {
  const Digest command = digest_of(command_parts(session_, project));
  cache::KnownReads known = session_.cache->known_reads(command);
  const cache::KnownReads before = known;
  put_first(known.undeclared_reads, observation.undeclared_reads);
  if (observation.all_reads) put_first(known.all_reads, *observation.all_reads);
  if (known.untraced_runs_left > 0) --known.untraced_runs_left;
  if (!run.tests->untraceable.empty()) {
    known.untraceable = run.tests->untraceable;
    known.untraced_runs_left = kUntracedRuns;
  }
  if (known != before) session_.cache->store_known_reads(command, known);
}

void Recorder::remember_trigger_reads(const Project& project, const ReadSet& made,
                                      RunEnding ending) {
  auto earlier = session_.cache->trigger_reads(project);
  if (earlier.empty() && made.empty()) return;
  auto seen = ReadStates(session_, fingerprinter_).of(project, made);
  session_.cache->store_trigger_reads(
      project, updated_trigger_reads(session_, std::move(seen), std::move(earlier), ending));
}

// No pass of the same inputs may answer any more, here or for those who trust this machine.
void Recorder::note_failure(const Fingerprint& fingerprint) {
  for (const Digest& subject : {fingerprint.key, reuse_subject(fingerprint)}) {
    session_.cache->set_failed(subject, true);
    if (session_.shared) session_.shared->withdraw(subject);
  }
}

// This machine then knows what it would have learned from a run, and needs no server next time.
void Recorder::keep_remote_hit(const Project& project, const RemoteHit& borrowed, Result result) {
  cache::LocalCache& cache = session_.cache.value();
  if (!result.log.content) result.log.content = [](const ChunkSink& /*sink*/) {};
  cache.store(session_.shared->mirror_key(borrowed.key), project, result);
  if (!project.tracing.trace) return;
  const Digest command = digest_of(command_parts(session_, project));
  cache::KnownReads known = cache.known_reads(command);
  put_first(borrowed.for_reuse ? known.all_reads : known.undeclared_reads, borrowed.reads);
  cache.store_known_reads(command, known);
  remember_trigger_reads(project, borrowed.trigger_reads, RunEnding::Passed);
}

void Recorder::store_if_due() {
  const double started = units::steady_seconds();
  if (pending_.empty() || started < next_check_) return;
  store_pending();
  const double ended = units::steady_seconds();
  next_check_ = ended + std::max(kShortestPauseSeconds, (ended - started) / kCheckShare);
}

void Recorder::store_pending() {
  if (pending_.empty() || !session_.cache) return;
  auto waiting = std::exchange(pending_, {});
  std::vector<size_t> projects;
  projects.reserve(waiting.size());
  for (const auto& [project, pending] : waiting) projects.push_back(project);
  try {
    // A tree that is being followed is not scanned, but no result is stored on its events' word.
    git::FolderTest wanted;
    if (session_.is_followed) {
      std::vector<const Observation*> seen;
      seen.reserve(waiting.size());
      for (const auto& [project, pending] : waiting) seen.push_back(&pending.observation);
      wanted = folders_of_inputs(session_, projects, seen);
    }
    const auto modified = session_.work.modified_files(wanted);
    const auto checks = fingerprinter_.recheck(projects, modified);
    ReadStates states(session_, fingerprinter_);
    for (size_t at = 0; at < checks.size(); ++at) {
      Pending& pending = waiting[projects[at]];
      const std::string cause = checks[at].modified.empty()
                                    ? modified_read(session_, states, pending.observation, modified)
                                    : checks[at].modified;
      if (cause.empty()) {
        store(projects[at], checks[at].fingerprint, std::move(pending), states);
      } else {
        unstored_[cause].push_back(plan_.workspace->projects[projects[at]].name);
      }
    }
  } catch (const Error& error) {
    log::warn(fmt::format("some results are not cached: {}", error.what()));
  }
}

void Recorder::store(size_t project, const Fingerprint& fingerprint, Pending pending,
                     ReadStates& states) {
  const Project& own = plan_.workspace->projects[project];
  cache::LocalCache& cache = session_.cache.value();
  Result& result = pending.result;
  units_.store(own, fingerprint, std::move(pending.units), states);
  if (pending.evidence && pending.evidence->leaves_some_out) return;
  const UnitPlan* reused =
      pending.evidence && pending.evidence->reuses ? plan_.decisions[project].units.get() : nullptr;
  result.log.content = mask().over(result.log.content);
  for (auto& test : result.cases) {
    for (auto* words : {&test.group, &test.name, &test.failure}) *words = mask().hide(*words);
  }
  auto undeclared_reads = states.of(own, pending.observation.undeclared_reads);
  const Observation& seen = pending.observation;
  const auto keep = [&](const Digest& subject, const Digest& key, const ReadSet& reads) {
    // What rests on another machine's word counts only as long as that does.
    if (reused != nullptr && reused->borrows && is_clean_pass(result))
      return cache.store(session_.shared->mirror_key(key), own, result);
    const bool is_provisional = seen.is_provisional && subject == fingerprint.key;
    cache.store(is_provisional ? provisional_key(key) : key, own, result);
    if (!session_.shared || !is_clean_pass(result)) return;
    session_.shared->publish(subject, {key, reads, seen.trigger_reads, seen.unseen.empty()},
                             result);
  };
  // A pass that has reused units answers only where reuse is allowed.
  if (reused == nullptr || !is_clean_pass(result)) {
    keep(fingerprint.key,
         own.tracing.trace ? widened_key(fingerprint, undeclared_reads) : fingerprint.key,
         seen.undeclared_reads);
  }
  // A reused pass is of its reads as they were when the run was planned.
  if (seen.all_reads && (reused == nullptr || states.changed(own, reused->reused_reads).empty())) {
    keep(reuse_subject(fingerprint), reuse_key(fingerprint, states.of(own, *seen.all_reads)),
         *seen.all_reads);
    cache.set_failed(reuse_subject(fingerprint), false);
  }
  // A command that made the first install itself has another key now than it started with.
  const auto& planned = plan_.decisions[project].fingerprint;
  if (!is_clean_pass(result) && planned && planned->key != fingerprint.key)
    note_failure(fingerprint);
  if (!file_list_) file_list_ = cache.store_file_list(session_.tree());
  cache.store_last_run(own, {result.seconds, fingerprint.parts, fingerprinter_.variables(),
                             *file_list_, std::move(undeclared_reads), pending.observation.unseen});
}

const fingerprint::SecretMask& Recorder::mask() {
  if (!mask_) mask_ = find_secrets(session_);
  return *mask_;
}

void Recorder::close(Outcome& outcome) {
  for (const auto& [neighbour, ended] : std::exchange(waiting_, {})) learn(ended);
  for (const auto& [project, built] :
       undeclared_.empty() ? HiddenBuilds() : hidden_builds(session_)) {
    // Naming the built files in `inputs` would not have them built.
    if (undeclared_.erase(project) > 0)
      log::warn(hidden_builds_advice(*plan_.workspace, project, built));
  }
  outcome.undeclared_reads = undeclared_;
  outcome.suspended = suspended_;
  constexpr size_t kMostWarned = 5;
  if (!session_.cache) return;
  store_pending();
  units_.publish();
  size_t named = 0;
  for (const auto& [modified, projects] : unstored_) {
    if (++named > kMostWarned) break;
    const bool may_be_output = (outcome.has_written(modified) || !outcome.was_all_traced) &&
                               files::is_file(path::join(session_.place.root, modified)) &&
                               !session_.tree().is_git_ignored(modified);
    log::warn(fmt::format("not cached: {}, because {} changed during the run.{}",
                          text::summarize(projects, kMostWarned), modified,
                          may_be_output ? " If tests write it, add it to .gitignore." : ""));
  }
  cache::Usage usage;
  for (size_t at = 0; at < plan_.decisions.size(); ++at) {
    const Decision& decision = plan_.decisions[at];
    if (decision.borrowed)
      keep_remote_hit(plan_.workspace->projects[at], *decision.borrowed, decision.result);
    if (!decision.fingerprint) continue;
    ++(decision.result.cached ? usage.hits : usage.misses);
    if (decision.result.cached) usage.seconds_saved += decision.result.seconds;
  }
  session_.cache->close(usage);
  if (session_.shared) session_.shared->close();
}

}  // namespace testwake::engine
