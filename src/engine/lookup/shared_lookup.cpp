// The part of Lookup that asks the shared cache. One request brings both steps: an action's sets
// of reads, and the keys that passed with them.
#include <climits>

#include "key_summary.hpp"
#include "lookup.hpp"
#include "read_lists.hpp"
#include "shared_reads.hpp"
#include "testwake/trace/probe.hpp"

namespace testwake::engine {

bool Lookup::fetch(const std::vector<Question>& questions) {
  if (!session_.cache || !session_.shared) return false;
  std::vector<std::pair<size_t, Basis>> wanted;
  std::vector<Digest> names;
  for (const auto& question : questions) {
    const Asked& asked = asked_.at(question.action);
    const Decision& decision = plan_.decisions[question.action];
    if (!asked.options.replays || !decision.fingerprint || decision.reusing == Reusing::Audited)
      continue;
    for (const Basis basis : kBases) {
      if (!may_have_records(basis, question.action, asked)) continue;
      if (basis == Basis::Reads &&
          policy::decide_reuse(asked.facts, asked.options).reusing == Reusing::Nothing)
        continue;
      wanted.emplace_back(question.action, basis);
      names.push_back(key_without_reads(basis, *decision.fingerprint));
    }
  }
  if (wanted.empty()) return false;

  const auto answers = session_.shared->passes(names);
  ReadSet lists;
  for (const auto& passes : answers) {
    for (const auto& pass : passes)
      std::ranges::copy_if(pass.reads, std::back_inserter(lists), &Read::is_list);
  }
  fingerprinter_.lists().fetch(lists);
  std::vector<Digest> indexes;
  std::vector<std::pair<size_t, size_t>> places;
  for (size_t at = 0; at < wanted.size(); ++at) {
    const auto [action, basis] = wanted[at];
    for (const auto& pass : answers[at]) {
      auto match = shared_match(action, basis, pass);
      if (!match) continue;
      fetched_[action].push_back(std::move(*match));
      if (pass.outputs.empty()) continue;
      indexes.push_back(pass.outputs);
      places.emplace_back(action, fetched_[action].size() - 1);
    }
  }
  auto outputs = session_.shared->outputs(indexes);
  for (size_t at = 0; at < places.size(); ++at) {
    auto& shared = outputs[at];
    if (!shared) continue;
    Match& match = fetched_[places[at].first][places[at].second];
    match.outputs = std::make_shared<const Outputs>(std::move(shared->outputs));
    match.remote_hit.value().pieces = std::move(shared->pieces);
  }
  for (auto& [action, matches] : fetched_) {
    for (auto& match : matches) check_outputs(action, match);
  }
  std::map<size_t, ReadSet> missed;
  for (size_t at = 0; at < wanted.size(); ++at) {
    const auto [action, basis] = wanted[at];
    if (basis != Basis::Inputs || fetched_.contains(action)) continue;
    ReadSet& reads = missed[action];
    if (!answers[at].empty()) reads = answers[at].front().reads;
  }
  explain_shared_misses(missed);
  return !fetched_.empty();
}

void Lookup::explain_shared_misses(const std::map<size_t, ReadSet>& missed) {
  // So many take one round trip, and most misses of one run have the same cause.
  constexpr size_t kMostExplained = 16;
  // This machine's own last run tells more.
  std::vector<size_t> actions;
  for (const auto& [action, reads] : missed) {
    if (!plan_.decisions[action].expected_seconds) actions.push_back(action);
  }
  actions.resize(std::min(actions.size(), kMostExplained));
  if (actions.empty()) return;
  std::vector<ActionId> ids;
  ids.reserve(actions.size());
  for (const size_t action : actions) ids.push_back(plan_.id_of(action));
  const auto summaries = session_.shared->summaries(ids);
  for (size_t at = 0; at < actions.size(); ++at) {
    if (summaries[at].parts.empty()) continue;
    Decision& decision = plan_.decisions[actions[at]];
    const Fingerprint& own = decision.fingerprint.value();
    ReadSet reads = missed.at(actions[at]);
    std::erase_if(reads, [&](const Read& read) { return !could_be_recorded(session_, read); });
    SummaryDifferences found = differences_from(summaries[at], own, fingerprinter_.variables(own),
                                                states_.of(plan_.project_of(actions[at]), reads));
    decision.missed_shared_by = std::move(found.others);
    decision.shared_files_differ = found.in_files;
  }
}

std::optional<Lookup::Match> Lookup::shared_match(size_t action, Basis basis,
                                                  const cache::SharedPass& pass) {
  const auto plausible = [&](const Read& read) { return could_be_recorded(session_, read); };
  if (!std::all_of(pass.reads.begin(), pass.reads.end(), plausible) ||
      !std::all_of(pass.trigger_reads.begin(), pass.trigger_reads.end(), plausible)) {
    return std::nullopt;
  }
  const Project& project = plan_.project_of(action);
  const Decision& decision = plan_.decisions[action];
  const cache::LocalCache& local = session_.cache.value();
  const Digest rest = key_without_reads(basis, decision.fingerprint.value());
  const bool traces = project.tracing.trace;
  if (key_with_reads(basis, *decision.fingerprint,
                     states_.of(project, traces ? pass.reads : reads_of_untraced())) != pass.key)
    return std::nullopt;

  // A traced pass shows that older reads are no longer made. Any other may have made them all.
  bool covers_all = covers_trigger_reads(action, pass.reads, pass.traced ? 0 : UINT_MAX);
  if (!pass.traced) {
    const ReadSet known = traces ? session_.shared->trigger_reads(plan_.id_of(action)) : ReadSet();
    for (const auto& read : known) covers_all &= covers(pass.reads, read);
    const auto last = local.last_run(plan_.id_of(action));
    asked_.at(action).facts.traceable =
        decision.untraced.empty() && (!last || last->unseen.empty()) && trace::can_trace();
  }
  const Result result{
      .status = pass.no_tests ? Status::NoTests : Status::Passed,
      .cached = true,
      .seconds = pass.seconds,
      .attempts = 1,
      .age_seconds = std::max(static_cast<double>(wall_clock_ns() - pass.stored_ns) / 1e9, 0.0),
      .note = std::string(kSharedNote)};
  return Match{.record = {.basis = basis,
                          .origin = policy::Record::Origin::Server,
                          .status = result.status,
                          .whole = pass.traced,
                          .covers_local_reads = covers_all,
                          .failed_here = local.has_failed(rest),
                          .seconds = result.seconds},
               .result = result,
               .remote_hit = RemoteHit{pass.key, pass.reads, pass.trigger_reads,
                                       static_cast<size_t>(basis), pass.traced},
               .shared_log = pass.log};
}

}  // namespace testwake::engine
