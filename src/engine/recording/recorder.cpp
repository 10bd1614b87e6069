#include "recorder.hpp"

#include <fmt/format.h>

#include "../lookup/key_summary.hpp"
#include "../lookup/lookup.hpp"
#include "../lookup/opened_tests.hpp"
#include "../lookup/outlines.hpp"
#include "input_folders.hpp"
#include "missing_inputs.hpp"
#include "modified_reads.hpp"
#include "outside_reads.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/units.hpp"
#include "testwake/engine/secrets.hpp"
#include "testwake/trace/tool_state.hpp"
#include "unit_reads.hpp"

namespace testwake::engine {
namespace {

constexpr double kShortestPauseSeconds = 1;
// Checks take at most this share of the run.
constexpr double kCheckShare = 0.02;

bool is_admitted(const policy::Admission& admission, Basis basis) {
  return basis == Basis::Inputs    ? admission.on_inputs
         : basis == Basis::Outputs ? admission.on_outputs
                                   : admission.on_reads;
}

}  // namespace

Recorder::Recorder(Session& session, Fingerprinter& fingerprinter, const Plan& plan)
    : session_(session),
      fingerprinter_(fingerprinter),
      plan_(plan),
      site_(session, fingerprinter, plan),
      learner_(session, fingerprinter, plan),
      units_(session),
      is_built_(built_projects(session, plan.actions)),
      next_check_(units::steady_seconds() + kShortestPauseSeconds) {}

void Recorder::complete(Trace& trace) {
  if (session_.cache) list_outside_reads(session_, fingerprinter_.lists(), trace);
}

Recorder::Seen Recorder::add(const Ended& ended) {
  if (!session_.cache) return {};
  const size_t action = ended.action;
  const Project& project = plan_.project_of(action);
  const Decision& decision = plan_.decisions[action];
  const Result& result = ended.attempt.result;
  if (ended.run.units && decision.units && decision.fingerprint)
    units_.withdraw(project, *decision.fingerprint, ended.run.units->doubted);
  if (result.status == Status::Cancelled) return {};
  withdraw_passes(action, result);
  for (const size_t producer : ended.with_hidden_products) learner_.note_hidden_products(producer);

  const TracedRun run = ended.run.is_attributed() ? own_part_of(ended.run) : ended.run;
  Pending pending{result, ended.outputs, learner_.learn(action, result, run)};
  pending.process_changes = ended.process_changes;
  pending.is_held = ended.is_held;
  Reads& reads = pending.reads;
  if (plan_.actions[action].is_goal) missing_inputs_[action] = reads.folded.missing_inputs;
  note_opened_tests(ended);
  // States first, so that the check after them shows that they are what the attempt saw.
  ReadStates states(session_, fingerprinter_);
  for (const Basis basis : kBases) {
    if (const ReadSet* set = reads.set_for(basis))
      pending.seen.at(static_cast<size_t>(basis)) = states.of(project, *set);
  }
  policy::Evidence& evidence = pending.evidence = evidence_of(ended, reads);
  learner_.note_unneeded_builds(action, run, reads, evidence, ended.transparent);
  pending.modified = modified_on_disk(session_, states, reads.folded);
  evidence.producer_inputs_modified = !pending.modified.empty();
  const std::string own =
      reads.own ? modified_on_disk(session_, states, *reads.own) : pending.modified;
  evidence.inputs_modified = !own.empty();
  if (!own.empty()) pending.modified = own;
  if (!ended.changed_source.empty() && evidence.changed_sources)
    pending.modified = ended.changed_source;
  if (decision.units && run.is_attributed() && reads.folded.unseen.empty())
    pending.units = records_of(run, reads.folded, *decision.units);
  if (is_failure(result.status) && !session_.request.users_checkout.empty())
    failure_reads_[action] = reads_of_failures(action, run, reads.folded);
  if (session_.shared && run.code) {
    ReadSet code;
    for (const auto& [context, read] : run.code->uses) code.push_back(read);
    pending.outlines = outlines_named_by(code);
  }
  reads.folded.by_use.clear();
  if (reads.own) reads.own->by_use.clear();

  Seen seen{pending.seen.front().value(), pending.modified.empty(),
            policy::stands_without_builds(evidence)};
  pending_.erase(action);
  if (evidence.has_key && ended.attempt.is_sound()) pending_[action] = std::move(pending);
  return seen;
}

void Recorder::note_opened_tests(const Ended& ended) {
  const Status status = ended.attempt.result.status;
  const auto& units = ended.run.units;
  const Trace& trace = *ended.run.own;
  if (!plan_.actions[ended.action].is_test() || !session_.request.test_arguments.empty() ||
      (status != Status::Passed && status != Status::NoTests) || !ended.attempt.is_sound() ||
      !trace.incomplete.empty() || (units && (units->reuses || units->leaves_some_out)))
    return;
  if (!file_list_) file_list_ = session_.cache->store_file_list(session_.tree());
  store_opened_tests(session_, plan_.project_of(ended.action), trace, *file_list_);
}

void Recorder::note_lack_of_producer(size_t action) {
  if (const auto pending = pending_.find(action); pending != pending_.end())
    pending->second.evidence.lacked_producer = true;
}

policy::Evidence Recorder::evidence_of(const Ended& ended, const Reads& reads) const {
  const Action& action = plan_.actions[ended.action];
  const Decision& decision = plan_.decisions[ended.action];
  const Result& result = ended.attempt.result;
  const policy::Options options = options_for(session_, plan_, ended.action);
  const bool reuses = ended.run.units && ended.run.units->reuses && decision.units;
  // Making room changes no key.
  const bool lacked_room = result.status == Status::Failed && result.log.content &&
                           cache::tells_of_full_disk(result.log.content);
  return {.status = result.status,
          .flaw = lacked_room ? Flaw::FullDisk : ended.attempt.flaw,
          .has_key = decision.fingerprint.has_value(),
          .is_test = action.is_test(),
          .is_build = action.is_build(),
          .lacked_producer = false,
          .traced = ended.run.own->incomplete.empty(),
          .whole = reads.folded.all_reads.has_value(),
          .used_server = ended.run.own->uses_server ||
                         (result.status == Status::Failed && reads.folded.uses_server),
          .read_unrepeatable = !ended.run.own->unrepeatable.empty(),
          // Only the trace of a root's build covers the members that are not in its key.
          .declares_outputs = action.outputs && !action.builds_members,
          .changed_sources = !action.is_test() && !ended.changed_source.empty(),
          .producers_transparent = !decision.producers.empty() && ended.are_all_transparent,
          .read_dependency_sources = reads_dependency_sources(ended.action, reads),
          .left_units_out = ended.run.units && ended.run.units->leaves_some_out,
          .reused_units = reuses,
          .reused_remote_units = reuses && decision.units->has_remote_pass,
          .reuse_is_on = options.reuse != Reuse::Off,
          .failures_are_replayed = options.failure_seconds > 0};
}

// Manifests do not count, since they are how a dependency's outputs are found.
bool Recorder::reads_dependency_sources(size_t action, const Reads& reads) const {
  const ReadSet* own = reads.set_for(Basis::Outputs);
  if (own == nullptr) return true;
  const auto& projects = plan_.workspace->projects;
  std::set<std::string_view> built;
  for (size_t at = 0; at < projects.size(); ++at) {
    if (is_built_[at] && !path::within(projects[at].path, plan_.project_of(action).path))
      built.insert(projects[at].path);
  }
  return std::any_of(own->begin(), own->end(), [&](const Read& read) {
    if (read.kind != Read::Kind::Content || !session_.tree().has_file(read.path) ||
        !is_code(read.path) || trace::is_toolchain_file(path::name(read.path))) {
      return false;
    }
    const auto holder = session_.graph.holder_of(read.path);
    return holder && !holder->empty() && built.contains(*holder);
  });
}

// An older result must not survive once the same inputs have given another.
void Recorder::withdraw_passes(size_t action, const Result& result) {
  const Decision& decision = plan_.decisions[action];
  for (const auto& key : decision.keys) {
    session_.cache->forget(key);
    if (session_.shared) session_.cache->forget(session_.shared->mirror_key(key));
  }
  if (decision.fingerprint && policy::withdraws_passes(result.status))
    note_failure(*decision.fingerprint);
  if (!policy::suspends_reuse(decision.reusing, result, plan_.project_of(action).tracing.reuse))
    return;
  session_.cache->set_suspended(plan_.project_of(action), true);
  suspended_.push_back(action);
}

void Recorder::note_failure(const Fingerprint& fingerprint) {
  for (const Basis basis : kBases) {
    const Digest rest = key_without_reads(basis, fingerprint);
    if (rest.empty()) continue;
    session_.cache->set_failed(rest, true);
    if (session_.shared) session_.shared->withdraw(rest);
  }
}

void Recorder::note_written_back(const std::vector<RepoPath>& files) {
  written_back_.insert(files.begin(), files.end());
}

void Recorder::store_if_due(const std::function<bool()>& may_store) {
  const double started = units::steady_seconds();
  if (pending_.empty() || started < next_check_) return;
  if (may_store()) store_pending(false);
  const double ended = units::steady_seconds();
  next_check_ = ended + std::max(kShortestPauseSeconds, (ended - started) / kCheckShare);
}

// Sorted. A file with its old bytes counts unless an action was seen to write it: a person may have
// made an edit and undone it.
std::vector<RepoPath> Recorder::modified_files(const std::vector<size_t>& actions,
                                               std::set<RepoPath>& with_old_bytes) {
  // A tree that is being followed is not scanned, but no result is stored on its events' word.
  git::FolderTest wanted;
  if (session_.is_followed) {
    std::vector<size_t> projects;
    std::vector<const Observation*> seen;
    for (const size_t action : actions) {
      projects.push_back(plan_.actions[action].project);
      seen.push_back(&pending_.at(action).reads.folded);
    }
    wanted = folders_of_inputs(session_, projects, seen);
  }
  std::vector<RepoPath> modified = session_.work.modified_files(wanted);
  std::erase_if(modified, [&](const RepoPath& file) {
    if (cache::is_restore_draft(path::name(file))) return true;
    const FileEntry* entry = session_.tree().find(file);
    if (entry == nullptr || !cache::is_as_listed(session_.place.root, *entry)) return false;
    with_old_bytes.insert(file);
    return written_back_.contains(file);
  });
  return modified;
}

void Recorder::store_pending(bool is_last) {
  if (pending_.empty()) return;
  {
    // A command may have made an env file since.
    const std::lock_guard lock(masking_);
    mask_.reset();
  }
  std::vector<size_t> actions;
  for (const auto& [action, pending] : pending_) {
    if (is_last || !pending.is_held) actions.push_back(action);
  }
  try {
    std::set<RepoPath> with_old_bytes;
    const auto modified = modified_files(actions, with_old_bytes);
    auto checks = fingerprinter_.recheck(plan_.actions, actions, modified);
    ReadStates states(session_, fingerprinter_);
    for (size_t at = 0; at < checks.size(); ++at) {
      Pending& pending = pending_.at(actions[at]);
      const Reads& reads = pending.reads;
      const std::string folded = first_among(reads.folded, modified);
      if (checks[at].are_packages_modified && !reads.folded.unseen.empty())
        checks[at].modified = fmt::format("the {}", kInstalledPart);
      const std::string own = !checks[at].modified.empty() ? checks[at].modified
                              : reads.own                  ? first_among(*reads.own, modified)
                                                           : folded;
      const std::string& cause = own.empty() ? folded : own;
      // The action that wrote it back may be running still.
      if (!is_last && with_old_bytes.contains(cause)) continue;
      pending.evidence.inputs_modified |= !own.empty();
      pending.evidence.producer_inputs_modified |= !folded.empty();
      if (!cause.empty()) pending.modified = cause;
      store(actions[at], checks[at].fingerprint, std::move(pending_.extract(actions[at]).mapped()),
            states);
    }
  } catch (const Error& error) {
    pending_.clear();
    log::warn(fmt::format("some results are not cached: {}", error.what()));
  }
}

void Recorder::store(size_t action, const Fingerprint& fingerprint, Pending pending,
                     ReadStates& states) {
  const Project& project = plan_.project_of(action);
  const Decision& decision = plan_.decisions[action];
  const Observation& folded = pending.reads.folded;
  // A reused pass is of its reads as they were when the run was planned.
  pending.evidence.reused_reads_changed =
      pending.evidence.reused_units &&
      !states.changed(project, decision.units->reused_reads).empty();
  const policy::Admission admission = policy::admit(pending.evidence);
  if (!pending.modified.empty() && !admission.on_outputs) {
    unstored_[pending.modified].push_back(
        plan_.actions[action].is_goal ? plan_.name_of(action) : "the " + plan_.title_of(action));
  }
  if (admission.why.empty() && !admission.on_outputs && !decision.producers.empty())
    log::debug(fmt::format("the {} gets no early cut-off: {}", plan_.title_of(action),
                           admission.why_not_on_outputs));
  if (!admission.why.empty())
    return log::debug(
        fmt::format("the {} is not stored: {}", plan_.title_of(action), admission.why));
  if (session_.shared) {
    fingerprinter_.lists().publish(folded.trigger_reads);
    fingerprinter_.outlines().publish(pending.outlines);
  }
  // Units take the states of their reads only now.
  if (admission.units && !pending.units.passes.empty() &&
      modified_on_disk(session_, states, folded).empty()) {
    units_.store(project, fingerprint, std::move(pending.units), states);
  }
  if (admission.units && pending.process_changes)
    units_.store_process(project, fingerprint, *pending.process_changes);
  if (pending.evidence.left_units_out) return;

  Result& result = pending.result;
  const fingerprint::SecretMask secrets = mask();
  result.log.content = secrets.over(result.log.content);
  for (auto& test : result.cases) {
    for (auto* words : {&test.group, &test.name, &test.failure}) *words = secrets.hide(*words);
  }
  cache::LocalCache& cache = session_.cache.value();
  std::optional<Digest> index;
  std::optional<Digest> key_on_inputs;
  for (const Basis basis : kBases) {
    const auto& seen = pending.seen.at(static_cast<size_t>(basis));
    if (!is_admitted(admission, basis) || !seen) continue;
    const Digest rest = key_without_reads(basis, fingerprint);
    const Digest key = key_with_reads(basis, fingerprint, *seen);
    const bool is_tied = pending.outputs && !pending.outputs->checkout.empty();
    const Digest local_key = admission.as_mirror ? session_.shared->mirror_key(key)
                             : is_tied           ? key_in_checkout(key, session_.place.checkout.top)
                                                 : key;
    if (basis == Basis::Inputs) key_on_inputs = local_key;
    if (basis == Basis::Reads && key_on_inputs) {
      cache.store_alias(local_key, *key_on_inputs);
    } else {
      cache.store({.key = local_key,
                   .project = project.name,
                   .result = result,
                   .whole = basis != Basis::Inputs || folded.unseen.empty(),
                   .outputs = pending.outputs});
    }
    if (basis != Basis::Inputs) cache.set_failed(rest, false);
    if (basis != Basis::Inputs) {
      cache.store_last_run(id_on(basis, plan_.id_of(action)),
                           {.parts = {{std::string(kOwnKeyPart), rest}}, .reads = *seen});
    }
    if (!admission.shareable || !session_.shared) continue;
    publish(action,
            {key, *pending.reads.set_for(basis), folded.trigger_reads, folded.unseen.empty()}, rest,
            pending, index);
  }
  const NamedDigests variables = fingerprinter_.variables(fingerprint);
  if (admission.shareable && session_.shared)
    session_.shared->publish_summary(
        plan_.id_of(action), summary_of(fingerprint, variables, pending.seen.front().value()));
  if (!file_list_) file_list_ = cache.store_file_list(session_.tree());
  NamedDigests parts = fingerprint.parts;
  if (!folded.unseen.empty()) parts[std::string(kInstalledPart)] = fingerprint.installed;
  cache.store_last_run(plan_.id_of(action),
                       {result.seconds, parts, variables, *file_list_,
                        std::move(pending.seen.front().value()), folded.unseen});
}

// A test's pass is of use without its reports. Any other is not, without its outputs.
void Recorder::publish(size_t action, cache::SharedPass pass, const Digest& rest,
                       const Pending& pending, std::optional<Digest>& index) {
  if (!index && pending.outputs)
    index = session_.shared->publish_outputs(*pending.outputs, *session_.outputs);
  pass.outputs = index.value_or(Digest());
  if (plan_.actions[action].is_test() || !pass.outputs.empty())
    session_.shared->publish(rest, std::move(pass), pending.result);
}

fingerprint::SecretMask Recorder::mask() {
  const std::lock_guard lock(masking_);
  if (!mask_) mask_ = find_secrets(session_);
  return *mask_;
}

void Recorder::warn_of_unstored(const Outcome& outcome) const {
  constexpr size_t kMostWarned = 5;
  size_t named = 0;
  for (const auto& [modified, actions] : unstored_) {
    if (++named > kMostWarned) break;
    const bool may_be_output = (outcome.has_written(modified) || !outcome.was_all_traced) &&
                               files::is_file(path::join(session_.place.root, modified)) &&
                               !session_.tree().is_git_ignored(modified);
    log::warn(
        fmt::format("not cached: {}, because {} changed during the run.{}",
                    text::summarize(actions, kMostWarned), modified,
                    may_be_output ? " If tests or builds write it, add it to .gitignore." : ""));
  }
}

void Recorder::close(Outcome& outcome) {
  for (auto& [action, files] : missing_inputs_)
    note_missing_inputs(session_, plan_, action, std::move(files), outcome);
  outcome.suspended = suspended_;
  for (auto& [action, reads] : failure_reads_)
    std::ranges::move(reads, std::back_inserter(outcome.failure_reads));
  if (!session_.cache) return;
  store_pending(true);
  units_.publish();
  warn_of_unstored(outcome);

  cache::Usage usage;
  for (size_t at = 0; at < plan_.decisions.size(); ++at) {
    const Decision& decision = plan_.decisions[at];
    if (!decision.selected || !decision.fingerprint) continue;
    ++(decision.result.cached ? usage.hits : usage.misses);
    if (decision.result.cached) usage.seconds_saved += decision.result.seconds;
    if (!decision.result.cached || !decision.remote_hit) continue;
    // With a copy, this machine needs no server next time.
    cache::Entry copy{.key = session_.shared->mirror_key(decision.remote_hit->key),
                      .project = plan_.project_of(at).name,
                      .result = decision.result,
                      .whole = decision.remote_hit->whole,
                      .outputs = decision.outputs};
    if (!copy.result.log.content) copy.result.log.content = [](const ChunkSink& /*sink*/) {};
    session_.cache->store(std::move(copy));
    learner_.learn_from(at, *decision.remote_hit);
  }
  session_.cache->close(usage, *session_.outputs);
  if (session_.shared) session_.shared->close();
}

}  // namespace testwake::engine
