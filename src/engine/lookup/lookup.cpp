#include "lookup.hpp"

#include <random>

#include "testwake/tools/launch.hpp"
#include "unit_lookup.hpp"

namespace testwake::engine {
namespace {

// A run whose reads were not all seen may have made any that the project is known to make.
bool covers_what_is_known(const std::vector<SeenRead>& known, const ReadSet& reads) {
  return std::all_of(known.begin(), known.end(), [&](const SeenRead& seen) {
    return seen.age > kOldestRead || covers(reads, seen.read);
  });
}

}  // namespace

bool is_drawn(double share) {
  static std::mt19937 random(std::random_device{}());
  return std::bernoulli_distribution(share)(random);
}

bool satisfies_limits(const Result& cached, const Request& request, const Project& project) {
  const auto timeout = request.timeout ? request.timeout : project.timeout;
  if (timeout && cached.seconds > *timeout) return false;
  return cached.status != Status::Failed ||
         (!request.retry_failed &&
          cached.attempts > request.retries.value_or(project.retries.value_or(0)));
}

Strings differing_names(const NamedDigests& one, const NamedDigests& other) {
  Strings names;
  for (const auto& [name, digest] : one) {
    const auto found = other.find(name);
    if (found == other.end() || found->second != digest) names.push_back(name);
  }
  for (const auto& [name, digest] : other) {
    if (!one.contains(name)) names.push_back(name);
  }
  sort_unique(names);
  return names;
}

std::string untraced_reason(const Session& session, const Project& project,
                            const std::vector<Command>& commands) {
  if (!session.cache) return "the cache is off";
  if (!project.tracing.trace) return "it has `trace = false`";
  for (const auto& command : commands) {
    if (std::string why = tools::why_untraceable(command.line); !why.empty()) return why;
  }
  return "";
}

void Lookup::decide(const std::vector<Open>& open) {
  std::vector<Open> missed;
  for (const auto& each : open) {
    ask_local_cache(*each.project, *each.decision);
    if (!each.decision->result.cached) missed.push_back(each);
  }
  ask_shared_cache(missed);
  decide_units(session_, states_, replays_, open);
}

void Lookup::ask_local_cache(const Project& project, Decision& decision) {
  decision.untraced = untraced_reason(session_, project, project.tests);
  if (!session_.cache) return;
  const auto known = session_.cache->known_reads(digest_of(command_parts(session_, project)));
  if (decision.untraced.empty() && known.untraced_runs_left > 0)
    decision.untraced = known.untraceable;
  if (!decision.fingerprint) return;
  const auto answers = [&](const Digest& key) {
    decision.keys.push_back(key);
    auto cached = first_answer(project, decision.fingerprint->key, {key});
    if (cached) decision.result = std::move(*cached);
    return cached.has_value();
  };
  if (!project.tracing.trace && answers(decision.fingerprint->key)) return;
  for (const auto& set : known.undeclared_reads) {
    if (!project.tracing.trace) break;
    const Digest key = widened_key(*decision.fingerprint, states_.of(project, set));
    if (answers(key)) return;
    if (!covers_what_is_known(session_.cache->trigger_reads(project), set)) {
      decision.keys.push_back(provisional_key(key));
    } else if (answers(provisional_key(key))) {
      return;
    }
  }
  if (project.tracing.trace) consider_reuse(project, known.all_reads, decision);
  if (!decision.result.cached) compare_with_last_run(project, decision);
}

std::optional<Result> Lookup::first_answer(const Project& project, const Digest& subject,
                                           const std::vector<Digest>& keys) const {
  for (size_t at = 0; at < keys.size() && replays_; ++at) {
    auto cached = session_.cache->find(keys[at]);
    if (!cached) cached = copy_of_shared_pass(subject, keys[at]);
    if (cached && satisfies_limits(*cached, session_.request, project)) return cached;
  }
  return std::nullopt;
}

std::optional<Result> Lookup::copy_of_shared_pass(const Digest& subject, const Digest& key) const {
  if (!session_.shared) return std::nullopt;
  auto copy = session_.cache->find(session_.shared->mirror_key(key));
  if (!copy || session_.cache->has_failed(subject)) return std::nullopt;
  copy->note = kSharedNote;
  // Members with the same empty log would be said to share their output.
  bool has_log = false;
  copy->log.content([&](std::string_view /*chunk*/) { has_log = true; });
  if (!has_log) copy->log = {};
  return copy;
}

// Someone who asks for a failure to be run again wants a run.
bool Lookup::may_reuse(const Project& project) const {
  return project.tracing.trace && project.tracing.reuse != Reuse::Off &&
         !session_.request.retry_failed;
}

// The keys are gathered even with reuse off, so that a failure removes the passes under them.
void Lookup::consider_reuse(const Project& project, const std::vector<ReadSet>& sets,
                            Decision& decision) {
  std::vector<Digest> keys;
  keys.reserve(sets.size());
  for (const auto& set : sets)
    keys.push_back(reuse_key(*decision.fingerprint, states_.of(project, set)));
  decision.keys.insert(decision.keys.end(), keys.begin(), keys.end());
  if (!may_reuse(project)) return;
  auto passed = first_answer(project, reuse_subject(*decision.fingerprint), keys);
  if (passed) offer_reuse(project, std::move(*passed), decision);
}

void Lookup::offer_reuse(const Project& project, Result passed, Decision& decision) const {
  if (project.tracing.reuse == Reuse::Observe) {
    decision.reusing = Reusing::Observed;
  } else if (session_.cache->is_suspended(project)) {
    decision.reusing = Reusing::Nothing;
  } else if (is_drawn(project.tracing.audit)) {
    decision.reusing = Reusing::Audited;
  } else {
    decision.reusing = Reusing::Reused;
    decision.result = std::move(passed);
    std::string& note = decision.result.note;
    note += std::string(note.empty() ? "" : ", ") + "reused: no file that it reads has changed";
  }
}

void Lookup::compare_with_last_run(const Project& project, Decision& decision) const {
  const auto last = session_.cache->last_run(project);
  if (!last) return;
  decision.expected_seconds = last->seconds;
  if (replays_ && differing_names(last->parts, decision.fingerprint->parts) ==
                      Strings{std::string(kVariablesPart)}) {
    decision.missed_by_variables = differing_names(last->variables, fingerprinter_.variables());
  }
}

}  // namespace testwake::engine
