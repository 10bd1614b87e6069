#include "lookup.hpp"

#include <fmt/format.h>

#include <random>

#include "testwake/base/parallel.hpp"
#include "testwake/tools/launch.hpp"
#include "unit_judge.hpp"
#include "unit_lookup.hpp"

namespace testwake::engine {

using policy::Record;
using policy::Verdict;

namespace {

bool leaves_out_a_doubted_build(const Plan& plan, size_t action) {
  const auto is_doubted = [](const Action& each) { return each.is_doubted; };
  if (plan.actions[action].after.empty() || std::ranges::none_of(plan.actions, is_doubted))
    return false;
  std::set<size_t> seen;
  for (std::vector<size_t> pending = plan.actions[action].after; !pending.empty();) {
    const size_t at = pending.back();
    pending.pop_back();
    if (!seen.insert(at).second) continue;
    const Action& each = plan.actions[at];
    if (each.is_doubted && !each.commands.empty() &&
        !contains(plan.decisions[action].producers, at))
      return true;
    pending.insert(pending.end(), each.after.begin(), each.after.end());
  }
  return false;
}

}  // namespace

bool is_drawn_for_audit(const Session& session, const Project& project) {
  thread_local std::mt19937 random(std::random_device{}());
  return std::bernoulli_distribution(project.tracing.audit)(random) &&
         !session.environment.is_on("TESTWAKE_NO_AUDIT");
}

std::string untraced_reason(const Session& session, const Project& project,
                            const std::vector<Command>& commands) {
  if (!session.cache) return "the cache is off";
  if (!project.tracing.trace) return "it has `trace = false`";
  // An adapter starts its runner without a daemon, which costs time that only units repay.
  if (project.tracing.asks_for_units() && project.tracing.reuse != Reuse::Off &&
      commands.size() == 1 &&
      std::ranges::equal(commands, project.tests, {}, &Command::line, &Command::line))
    return "";
  for (const auto& command : commands) {
    if (std::string why = tools::why_untraceable(command.line); !why.empty()) return why;
  }
  return "";
}

policy::Options options_for(const Session& session, const Plan& plan, size_t action) {
  const Request& request = session.request;
  const Project& project = plan.project_of(action);
  const bool may_reuse = project.tracing.trace &&
                         (plan.actions[action].is_test() || project.tracing.reuse == Reuse::Auto);
  return {.replays = session.cache && !request.update_cache && !plan.changes.backstop,
          .retry_failed = request.retry_failed,
          .timeout = request.timeout ? request.timeout : project.timeout,
          .retries = request.retries.value_or(project.retries.value_or(0)),
          // `batch` runs a failure again to see whether it is flaky.
          .failure_seconds =
              request.users_checkout.empty() ? session.place.registry.cache.failure_seconds : 0,
          .reuse = may_reuse ? project.tracing.reuse : Reuse::Off,
          // Runs within a budget finish the work only by reusing each other's units.
          .tests_all = request.all && !request.budget};
}

Lookup::Lookup(const Session& session, Fingerprinter& fingerprinter, Plan& plan)
    : session_(session),
      fingerprinter_(fingerprinter),
      plan_(plan),
      states_(session, fingerprinter),
      site_(session, fingerprinter, plan) {}

Lookup::Asked& Lookup::prepare(const Question& question) {
  const auto [place, is_new] = asked_.try_emplace(question.action);
  Asked& asked = place->second;
  const Project& project = plan_.project_of(question.action);
  policy::Facts& facts = asked.facts;
  if (is_new) {
    asked.options = options_for(session_, plan_, question.action);
    asked.options.replays &= !question.must_run;
    const bool may_reuse = session_.cache && asked.options.reuse != Reuse::Off;
    facts.has_hidden_products = false;
    facts.is_test = plan_.actions[question.action].is_test();
    facts.is_always_run = project.always;
    facts.piece = policy::Piece::Action;
    facts.suspended = may_reuse && session_.cache->is_suspended(project);
    facts.drawn_for_audit = may_reuse && is_drawn_for_audit(session_, project);
  }
  facts.reach =
      plan_.decisions[question.action].in_doubt ? policy::Reach::InDoubt : policy::Reach::Affected;
  asked.producer_outputs = question.producer_outputs;
  facts.learned_are_stale = question.learned_are_stale;
  facts.producers = question.producers;
  facts.lacks_a_build = facts.is_test && leaves_out_a_doubted_build(plan_, question.action);
  facts.learned_producers = question.learned_producers;
  asked.matches.clear();
  return asked;
}

const cache::KnownReads& Lookup::known_reads(size_t action) {
  auto& known = ahead_[action].known;
  if (!known) known = session_.cache->known_reads(command_key(session_, plan_.actions[action]));
  return *known;
}

void Lookup::read_ahead(const std::vector<size_t>& actions) {
  // Below this, threads take longer to start than they save.
  constexpr size_t kFewest = 8;
  if (!session_.cache || actions.size() < kFewest) return;
  std::vector<std::pair<size_t, Ahead*>> keyed;
  for (const size_t action : actions) {
    if (plan_.decisions[action].fingerprint && plan_.project_of(action).tracing.trace)
      keyed.emplace_back(action, &ahead_[action]);
  }
  parallel_for(keyed.size(), [&](size_t at) {
    const auto [action, ahead] = keyed[at];
    ahead->known = session_.cache->known_reads(command_key(session_, plan_.actions[action]));
  });
  std::erase_if(keyed, [](const auto& each) { return each.second->known->sets.front().empty(); });
  const auto newest = [](const Ahead* ahead) -> const ReadSet& {
    return ahead->known->sets.front().front();
  };
  std::vector<const ReadSet*> sets;
  sets.reserve(keyed.size());
  for (const auto& [action, ahead] : keyed) sets.push_back(&newest(ahead));
  states_.list_ahead(sets);
  for (const auto& [action, ahead] : keyed)
    ahead->key = key_for(action, Basis::Inputs, newest(ahead));
  parallel_for(keyed.size(), [&](size_t at) {
    const auto [action, ahead] = keyed[at];
    ahead->match = local_match(action, Basis::Inputs, newest(ahead), ahead->key);
  });
}

Verdict::Kind Lookup::ask(const Question& question) {
  const size_t action = question.action;
  const Project& project = plan_.project_of(action);
  Decision& decision = plan_.decisions[action];
  Asked& asked = prepare(question);
  decision.untraced = untraced_reason(session_, project, plan_.actions[action].commands);
  decision.keys.clear();
  if (question.held != nullptr && states_.changed(project, question.held->reads).empty()) {
    asked.matches.push_back(
        {{.origin = Record::Origin::ThisRun, .status = question.held->result.status},
         question.held->result});
  }
  if (session_.cache) {
    const cache::KnownReads& known = known_reads(action);
    if (decision.untraced.empty() && known.untraced_runs_left > 0)
      decision.untraced = known.untraceable;
    asked.facts.has_hidden_products = decision.has_hidden_products = known.has_hidden_products;
    if (decision.fingerprint) find_local(action, known, asked);
  }
  if (const auto fetched = fetched_.find(action); fetched != fetched_.end())
    asked.matches.insert(asked.matches.end(), fetched->second.begin(), fetched->second.end());

  std::vector<Record> records;
  records.reserve(asked.matches.size());
  for (const auto& match : asked.matches) records.push_back(record_of(match, asked));
  const Verdict verdict = policy::decide(asked.facts, records, asked.options);
  apply(action, verdict, asked);
  return verdict.kind;
}

Record Lookup::record_of(const Match& match, const Asked& asked) {
  Record record = match.record;
  record.same_producer_outputs = match.outputs && match.outputs->built_on == asked.producer_outputs;
  return record;
}

// The policy would refuse the others, so this only spares the work of finding them.
bool Lookup::may_have_records(Basis basis, size_t action, const Asked& asked) const {
  if (basis == Basis::Inputs) return true;
  if (!plan_.project_of(action).tracing.trace) return false;
  return basis == Basis::Reads
             ? asked.facts.is_test || asked.options.reuse != Reuse::Off
             : asked.facts.producers == policy::Producers::Ready && !asked.facts.lacks_a_build &&
                   !plan_.decisions[action].fingerprint->own_key.empty();
}

// Keys are gathered also where nothing is replayed, so that a run removes what they hold.
void Lookup::find_local(size_t action, const cache::KnownReads& known, Asked& asked) {
  static const std::vector<ReadSet> untraced{reads_of_untraced()};
  for (const Basis basis : kBases) {
    if (!may_have_records(basis, action, asked)) continue;
    const bool traces = plan_.project_of(action).tracing.trace;
    for (const auto& reads : traces ? known.sets.at(static_cast<size_t>(basis)) : untraced) {
      Ahead& ahead = ahead_[action];
      const Digest read_ahead = std::exchange(ahead.key, {});
      const Digest key = read_ahead.empty() ? key_for(action, basis, reads) : read_ahead;
      auto& keys = plan_.decisions[action].keys;
      keys.insert(keys.end(), {key, key_in_checkout(key, session_.place.checkout.top)});
      auto match =
          read_ahead.empty() ? local_match(action, basis, reads, key) : std::move(ahead.match);
      if (!match) continue;
      asked.matches.push_back(std::move(*match));
      if (basis != Basis::Reads &&
          policy::refusal(record_of(asked.matches.back(), asked), asked.facts, asked.options)
              .empty()) {
        return;
      }
    }
  }
}

Digest Lookup::key_for(size_t action, Basis basis, const ReadSet& reads) {
  return key_with_reads(basis, plan_.decisions[action].fingerprint.value(),
                        states_.of(plan_.project_of(action), reads));
}

std::optional<Lookup::Match> Lookup::local_match(size_t action, Basis basis, const ReadSet& reads,
                                                 const Digest& key) const {
  const cache::LocalCache& cache = session_.cache.value();
  auto entry = cache.find(key);
  if (!entry) entry = cache.find(key_in_checkout(key, session_.place.checkout.top));
  const bool is_mirror = !entry && session_.shared;
  if (is_mirror) entry = cache.find(session_.shared->mirror_key(key));
  if (!entry) return std::nullopt;

  const bool is_foreign = !entry->machine.empty() && entry->machine != cache::this_machine();
  Match match{
      {.basis = basis,
       .origin = is_mirror    ? Record::Origin::Mirror
                 : is_foreign ? Record::Origin::OtherMachine
                              : Record::Origin::ThisMachine,
       .status = entry->result.status,
       .whole = entry->whole,
       .covers_local_reads = entry->whole || covers_trigger_reads(action, reads, kOldestRead),
       .failed_here = is_mirror && cache.has_failed(key_without_reads(
                                       basis, plan_.decisions[action].fingerprint.value())),
       .attempts = entry->result.attempts,
       .seconds = entry->result.seconds,
       .age_seconds = entry->result.age_seconds},
      std::move(entry->result),
      std::move(entry->outputs)};
  match.result.age_seconds = std::max(match.result.age_seconds, 0.0);
  if (is_mirror) {
    match.result.note = kSharedNote;
    // Members with the same empty log would be said to share their output.
    bool has_log = false;
    match.result.log.content([&](std::string_view /*chunk*/) { has_log = true; });
    if (!has_log) match.result.log = {};
  }
  check_outputs(action, match);
  return match;
}

bool Lookup::covers_trigger_reads(size_t action, const ReadSet& reads, unsigned oldest) const {
  if (!plan_.project_of(action).tracing.trace) return true;
  const auto known = session_.cache.value().trigger_reads(plan_.id_of(action));
  return std::all_of(known.begin(), known.end(), [&](const SeenRead& seen) {
    return seen.age > oldest || covers(reads, seen.read);
  });
}

void Lookup::check_outputs(size_t action, Match& match) const {
  using Files = Record::Files;
  if (!match.outputs) {
    match.record.files = plan_.actions[action].is_test() ? Files::None : Files::Lost;
    return;
  }
  const cache::RestoreSteps steps = site_.steps_to_restore(action, *match.outputs);
  match.trouble = steps.refusal;
  // A run finds that out when it restores.
  const bool looks_for_bytes = session_.purpose != Purpose::Run && !match.remote_hit;
  for (const OutputFile* file : steps.writes) {
    if (match.trouble.empty() && looks_for_bytes && file->kind == OutputFile::Kind::File &&
        !session_.outputs->has(file->content)) {
      match.trouble = fmt::format("{} is not in the cache", file->path);
    }
  }
  const bool leaves_files = !match.outputs->files.empty() || !match.outputs->is_transparent();
  match.record.files = !match.trouble.empty() ? Files::Lost
                       : !steps.empty()       ? Files::Restorable
                       : leaves_files         ? Files::InPlace
                                              : Files::None;
}

void Lookup::apply(size_t action, const Verdict& verdict, Asked& asked) {
  Decision& decision = plan_.decisions[action];
  decision.reusing = verdict.reusing;
  decision.waits = verdict.kind == Verdict::Kind::AfterProducers;
  decision.result = {.status = Status::Run};
  decision.outputs.reset();
  decision.remote_hit.reset();
  decision.needs_restore = false;
  decision.refusal = verdict.why;
  decision.missed_by_variables.clear();
  asked.shared_log = {};
  decision.cleared = verdict.kind == Verdict::Kind::Unaffected;
  if (decision.cleared || verdict.kind == Verdict::Kind::Replay) {
    Match& match = asked.matches[verdict.record];
    decision.missed_shared_by.reset();
    decision.result = std::move(match.result);
    decision.outputs = std::move(match.outputs);
    decision.needs_restore = match.record.files == Record::Files::Restorable;
    decision.remote_hit = std::move(match.remote_hit);
    asked.shared_log = match.shared_log;
    if (match.record.basis == Basis::Outputs)
      decision.result.add_note("the outputs that it reads have not changed");
    if (match.record.basis == Basis::Reads)
      decision.result.add_note("reused: no file that it reads has changed");
  } else {
    if (!asked.matches.empty() && !asked.matches.back().trouble.empty())
      decision.refusal += ": " + asked.matches.back().trouble;
    compare_with_last_run(action, asked.options);
    const policy::ReuseVerdict reuse = policy::decide_reuse(asked.facts, asked.options);
    if (asked.matches.empty() && reuse.reusing == Reusing::Reused) name_the_cause(action);
  }
  decision.result.quarantined = asked.facts.is_test && plan_.project_of(action).quarantined;
  asked.matches.clear();
}

// The file that selected an action may be one that it never reads, such as a README.
void Lookup::name_the_cause(size_t action) {
  Decision& decision = plan_.decisions[action];
  if (!decision.fingerprint || decision.reason.kind != Reason::Kind::Changed) return;
  auto last = session_.cache.value().last_run(id_on(Basis::Reads, plan_.id_of(action)));
  if (!last || last->parts[std::string(kOwnKeyPart)] !=
                   key_without_reads(Basis::Reads, *decision.fingerprint))
    return;
  const ReadSet changed = states_.changed(plan_.project_of(action), last->reads);
  const auto is_the_selector = [&](const Read& read) {
    return (!read.path.empty() && text::has(decision.reason.subject, read.path)) ||
           (read.kind == Read::Kind::Names && read.path == path::parent(decision.reason.subject));
  };
  if (changed.empty() || std::ranges::any_of(changed, is_the_selector)) return;
  decision.reason =
      Reason::stated(describe_change(changed.front(), states_) + " since its last pass");
}

void Lookup::compare_with_last_run(size_t action, const policy::Options& options) {
  Decision& decision = plan_.decisions[action];
  if (!session_.cache || !decision.fingerprint) return;
  const auto last = session_.cache->last_run(plan_.id_of(action));
  if (!last) return;
  decision.expected_seconds = last->seconds;
  Strings parts = parts_that_differ(*last, *decision.fingerprint);
  std::erase(parts, kProducerInputsPart);
  if (options.replays && parts == Strings{std::string(kVariablesPart)})
    decision.missed_by_variables =
        differing_names(last->variables, fingerprinter_.variables(*decision.fingerprint));
}

void Lookup::finish() {
  std::vector<std::pair<Digest, Result*>> logs;
  std::vector<UnitQuestion> tests;
  for (const auto& [action, asked] : asked_) {
    Decision& decision = plan_.decisions[action];
    if (!asked.shared_log.empty()) logs.emplace_back(asked.shared_log, &decision.result);
    if (asked.facts.is_test)
      tests.push_back({&plan_.project_of(action), &decision, asked.facts, asked.options});
  }
  if (!logs.empty()) session_.shared->fetch_logs(logs);
  decide_units(session_, states_, tests);
}

}  // namespace testwake::engine
