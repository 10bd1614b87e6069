#include "learning.hpp"

#include "../lookup/lookup.hpp"
#include "../lookup/read_lists.hpp"
#include "../lookup/shared_reads.hpp"
#include "../planning/producers.hpp"
#include "modified_reads.hpp"
#include "run_outputs.hpp"
#include "testwake/model/code_use.hpp"

namespace testwake::engine {
namespace {

// Enough for the branches that one person switches between.
constexpr size_t kMostReadSets = 8;
constexpr unsigned kUntracedRuns = 10;

void put_first(std::vector<ReadSet>& sets, const ReadSet& set) {
  std::erase(sets, set);
  sets.insert(sets.begin(), set);
  sets.resize(std::min(sets.size(), kMostReadSets));
}

// Such as generated code that is committed, and that they wrote with the same bytes this time.
bool uses_what_builds_wrote(const TracedRun& run) {
  for (const auto& build : run.builds) {
    for (const auto& [file, traced] : build->paths) {
      const auto used = traced.written ? run.own->paths.find(file) : run.own->paths.end();
      if (used != run.own->paths.end() && was_used(used->second, Use::Way::Read)) return true;
    }
  }
  return false;
}

}  // namespace

const ReadSet* Reads::set_for(Basis basis) const {
  if (basis == Basis::Inputs) return &folded.undeclared_reads;
  const Observation* from = basis == Basis::Reads ? &folded : own ? &*own : nullptr;
  return from != nullptr && from->all_reads ? &*from->all_reads : nullptr;
}

Reads Learner::learn(size_t action, const Result& result, const TracedRun& run) {
  const Project& project = plan_.project_of(action);
  const Action& own = plan_.actions[action];
  const Decision& decision = plan_.decisions[action];
  if (!project.tracing.trace)
    return {{.undeclared_reads = reads_of_untraced(), .unseen = decision.untraced}};
  const ActionId id = plan_.id_of(action);
  const auto earlier = with_shared_reads(session_, id, session_.cache->trigger_reads(id));
  ReadLists& lists = fingerprinter_.lists();
  Reads reads{observe(session_, lists.states(), own, run, earlier)};
  // In a batch, every read of the invocation counts as its own.
  if (!own.after.empty())
    reads.own =
        observe(session_, lists.states(), own, {{own.project}, run.own, {}, run.units}, earlier);

  Observation& folded = reads.folded;
  const bool reuses = run.units && run.units->reuses && decision.units;
  const bool leaves_some_out = run.units && run.units->leaves_some_out;
  // A run that ends early has not made all its reads.
  const bool is_pass = result.status == Status::Passed || result.status == Status::NoTests;
  const bool made_all = is_pass && !leaves_some_out;
  if (options_for(session_, plan_, action).reuse == Reuse::Off || !made_all)
    folded.all_reads.reset();
  if (reads.own && (!made_all || reuses)) reads.own->all_reads.reset();
  if (folded.all_reads && reuses) {
    for (const auto& seen : decision.units->reused_reads) folded.all_reads->push_back(seen.read);
    const ReadSet& code = run.units->reused_code;
    folded.all_reads->insert(folded.all_reads->end(), code.begin(), code.end());
    folded.all_reads = code_of_sources(*folded.all_reads);
  }
  for (const auto& seen : reuses ? decision.units->reused_reads : std::vector<SeenRead>()) {
    if (seen.read.is_list()) folded.trigger_reads.push_back(seen.read);
  }
  sort_unique(folded.trigger_reads);
  lists.keep(folded.trigger_reads, *session_.cache);
  remember_sets(action, reads, run);
  ReadStates states(session_, fingerprinter_);
  const bool passed = made_all && (folded.trigger_reads.empty() ||
                                   modified_on_disk(session_, states, folded).empty());
  remember_trigger_reads(action, folded.trigger_reads,
                         !passed  ? RunEnding::InDoubt
                         : reuses ? RunEnding::PassedInPart
                                  : RunEnding::Passed);
  if (session_.shared) {
    // Another machine needs to know only that there are lists. Its lookup brings them.
    ReadSet triggers = folded.trigger_reads;
    for (auto& read : triggers) {
      if (read.is_list()) read = {"", Read::Kind::InstalledFiles};
    }
    sort_unique(triggers);
    session_.shared->note_trigger_reads(id, triggers,
                                        folded.unseen.empty() && !reuses && !leaves_some_out);
  }
  return reads;
}

void Learner::remember_sets(size_t action, const Reads& reads, const TracedRun& run) {
  const Digest command = command_key(session_, plan_.actions[action]);
  cache::KnownReads known = session_.cache->known_reads(command);
  const cache::KnownReads before = known;
  for (const Basis basis : kBases) {
    if (const ReadSet* set = reads.set_for(basis))
      put_first(known.sets.at(static_cast<size_t>(basis)), *set);
  }
  if (known.untraced_runs_left > 0) --known.untraced_runs_left;
  if (!run.own->untraceable.empty()) {
    known.untraceable = run.own->untraceable;
    known.untraced_runs_left = kUntracedRuns;
  }
  if (known != before) session_.cache->store_known_reads(command, known);
}

// A build that was left out stays so while the test gives no sign of needing it.
void Learner::note_unneeded_builds(size_t action, const TracedRun& run, const Reads& reads,
                                   const policy::Evidence& evidence,
                                   const std::vector<size_t>& transparent) {
  const auto is_guessed = [](const Action& each) { return each.is_guessed; };
  if (!reads.own || !evidence.is_test ||
      std::none_of(plan_.actions.begin(), plan_.actions.end(), is_guessed))
    return;
  const Digest command = command_key(session_, plan_.actions[action]);
  cache::KnownReads known = session_.cache->known_reads(command);
  std::vector<const Read*> ignored;
  bool found_ignored_file = false;
  for (const auto& [read, first] : reads.own->first_seen) {
    if (!may_be_built(session_.tree(), read) || path::name(read.path).starts_with(".env")) continue;
    ignored.push_back(&read);
    found_ignored_file |= first.first_seen.has_value();
  }
  const std::vector<size_t> awaited = declared_producers(plan_, action);
  const bool uses_written = uses_what_builds_wrote(run);
  Strings unneeded;
  for (const size_t build : suggested_producers(plan_, action)) {
    if (!plan_.actions[build].is_guessed) continue;
    const auto ledger = session_.outputs->ledger(plan_.id_of(build));
    const Project& built = plan_.project_of(build);
    // On other inputs, the build may make any file of its project.
    const auto may_make = [&](const Read* read) {
      return path::within(read->path, built.path) || ledger->has_output_within(read->path);
    };
    const policy::BuildUse use{
        .is_transparent = contains(transparent, build) || !contains(awaited, build),
        .used_ignored_file =
            found_ignored_file || std::any_of(ignored.begin(), ignored.end(), may_make),
        .used_file_that_it_wrote = uses_written};
    if (policy::shows_unneeded(evidence, use)) unneeded.push_back(built.name);
  }
  sort_unique(unneeded);
  if (std::exchange(known.unneeded_builds, unneeded) != unneeded)
    session_.cache->store_known_reads(command, known);
}

void Learner::remember_trigger_reads(size_t action, const ReadSet& made, RunEnding ending) {
  const ActionId id = plan_.id_of(action);
  auto earlier = session_.cache->trigger_reads(id);
  if (earlier.empty() && made.empty()) return;
  auto seen = ReadStates(session_, fingerprinter_).of(plan_.project_of(action), made);
  session_.cache->store_trigger_reads(
      id, updated_trigger_reads(session_, std::move(seen), std::move(earlier), ending));
}

void Learner::note_hidden_products(size_t producer) {
  const Digest command = command_key(session_, plan_.actions[producer]);
  cache::KnownReads known = session_.cache->known_reads(command);
  if (!std::exchange(known.has_hidden_products, true))
    session_.cache->store_known_reads(command, known);
}

void Learner::learn_from(size_t action, const RemoteHit& hit) {
  if (!plan_.project_of(action).tracing.trace) return;
  const Digest command = command_key(session_, plan_.actions[action]);
  cache::KnownReads known = session_.cache->known_reads(command);
  fingerprinter_.lists().keep(hit.reads, *session_.cache);
  put_first(known.sets.at(hit.basis), hit.reads);
  session_.cache->store_known_reads(command, known);
  remember_trigger_reads(action, hit.trigger_reads, RunEnding::Passed);
}

}  // namespace testwake::engine
