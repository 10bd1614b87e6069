#include "unit_judge.hpp"

#include <fmt/format.h>

#include "keys.hpp"
#include "read_lists.hpp"
#include "shared_reads.hpp"

namespace testwake::engine {
namespace {

std::vector<bool> differing(const UnitRecords& records, const Digest& action_id,
                            const std::vector<Digest>& now) {
  std::vector<bool> changed(now.size());
  for (size_t at = 0; at < now.size(); ++at)
    changed[at] = records.reads[at].read.kind != Read::Kind::Code &&
                  records.reads[at].state != recorded_state(action_id, now[at]);
  return changed;
}

CodeJudge compared_with_disk(const UnitRecords& records, const Project& project,
                             Outlines& outlines) {
  CodeJudge judge = judge_of_code(outlines, records);
  using Use = CodeJudge::Use;
  judge.compare_with_disk(project.name, outlines.is_for_a_run() ? Use::Units : Use::Forecast);
  return judge;
}

}  // namespace

Digest unit_action_id(const Project& project, const Fingerprint& fingerprint) {
  return Hasher()
      .field(key_without_reads(Basis::Reads, fingerprint).raw())
      .field(project.tracing.unit == Unit::Test ? "test" : "file")
      // By default an adapter may spare itself what only the reuse of single units needs.
      .field(project.tracing.reuse == Reuse::Auto ? "auto" : "")
      .finish();
}

Digest recorded_state(const Digest& action_id, const Digest& state) {
  constexpr size_t kKeptBytes = 16;
  const Digest whole = Hasher().field(action_id.raw()).field(state.raw()).finish();
  return Digest::from_raw(whole.raw().substr(0, kKeptBytes));
}

ProcessChange recorded_change(const Digest& action_id, const ProcessReport& report) {
  return {recorded_state(action_id, Hasher().field(report.what).field(report.value).finish()),
          report.by, report.is_setting};
}

std::vector<UnitRecords> find_unit_records(const Session& session, ReadLists& lists,
                                           const std::vector<Digest>& action_ids) {
  std::vector<UnitRecords> found;
  found.reserve(action_ids.size());
  for (const auto& action_id : action_ids) found.push_back(session.cache->unit_records(action_id));
  if (!session.shared || action_ids.empty()) return found;
  auto shared = session.shared->unit_records(action_ids);
  ReadSet named;
  for (const auto& records : shared) {
    for (const auto& seen : records.reads) {
      if (seen.read.is_list()) named.push_back(seen.read);
    }
  }
  lists.fetch(named);
  const auto is_plausible = [&](const SeenRead& seen) {
    return could_be_recorded(session, seen.read);
  };
  for (size_t at = 0; at < found.size(); ++at) {
    if (!std::all_of(shared[at].reads.begin(), shared[at].reads.end(), is_plausible)) continue;
    // The records that said which units failed here have been evicted, or were never written.
    if (found[at].failed.empty() && session.cache->has_failed(action_ids[at])) continue;
    for (auto& pass : shared[at].passes) pass.is_remote = true;
    found[at].add_older(shared[at]);
  }
  return found;
}

std::vector<Digest> states_apart_from_code(ReadStates& states, const Project& project,
                                           const std::vector<SeenRead>& reads) {
  const auto is_other = [](const SeenRead& seen) { return seen.read.kind != Read::Kind::Code; };
  std::vector<SeenRead> others;
  std::ranges::copy_if(reads, std::back_inserter(others), is_other);
  const auto found = states.again(project, others);
  std::vector<Digest> now;
  now.reserve(reads.size());
  auto next = found.begin();
  for (const auto& seen : reads) now.push_back(is_other(seen) ? *next++ : Digest());
  return now;
}

UnitJudge::UnitJudge(const UnitRecords& records, const Digest& action_id, const Project& project,
                     ReadStates& states)
    : records_(records),
      states_(states),
      now_(states_apart_from_code(states, project, records.reads)),
      changed_(differing(records, action_id, now_)),
      to_changes_(records, changed_),
      code_(compared_with_disk(records, project, states.outlines())),
      code_verdicts_(records, code_),
      best_(choose_passes()) {
  std::vector<const UnitPass*> holding;
  std::ranges::copy_if(best_, std::back_inserter(holding),
                       [&](const UnitPass* pass) { return is_unchanged(pass->group); });
  load_checks_ = code_verdicts_.load_checks(std::move(holding));
}

bool UnitJudge::is_undecided(std::uint32_t group) const {
  return to_changes_.end_of(group) == nullptr && !code_verdicts_.holds(group) &&
         !code_verdicts_.is_reached(group);
}

std::vector<const UnitPass*> UnitJudge::choose_passes() const {
  const auto rank_of = [&](const UnitPass& pass) {
    return is_unchanged(pass.group) ? 2 : is_undecided(pass) ? 1 : 0;
  };
  std::map<std::string_view, const UnitPass*> best;
  for (const auto& pass : records_.passes) {
    const UnitPass*& chosen = best[pass.name];
    if (chosen == nullptr || rank_of(pass) > rank_of(*chosen)) chosen = &pass;
  }
  std::vector<const UnitPass*> passes;
  passes.reserve(best.size());
  for (const auto& [name, pass] : best) passes.push_back(pass);
  return passes;
}

std::string UnitJudge::reason_of(const UnitPass& pass) const {
  if (const auto check = load_checks_.passes.find(&pass); check != load_checks_.passes.end())
    return check->second;
  const Read* change = to_changes_.end_of(pass.group);
  if (change == nullptr) return code_verdicts_.reason(pass.group);
  const auto [known, is_new] = reasons_.try_emplace(change);
  if (is_new) known->second = describe_change(*change, states_);
  return known->second;
}

UnitTrail UnitJudge::trail_of(const UnitPass& pass) const {
  UnitTrail trail{pass.name, reason_of(pass)};
  if (const Read* change = to_changes_.end_of(pass.group)) {
    trail.chain = to_changes_.chain_from(pass.group);
    trail.chain.push_back(states_.cause_of_change({*change}));
  } else if (!code_verdicts_.holds(pass.group)) {
    code_verdicts_.add_chain(pass.group, trail);
    if (is_undecided(pass))
      trail.reason += ". It is still left out if the run finds that no edit reaches its code";
  }
  return trail;
}

ReadSet code_of(const UnitRecords& records, std::vector<size_t> groups) {
  const auto is_read = reads_needed_by(records, std::move(groups));
  ReadSet reads;
  for (size_t at = 0; at < is_read.size(); ++at) {
    if (is_read[at] && records.reads[at].read.kind == Read::Kind::Code)
      reads.push_back(records.reads[at].read);
  }
  return joined_code(reads);
}

UnitResult as_reused(const UnitPass& pass) {
  return {pass.name, pass.file,
          pass.skipped ? UnitResult::Verdict::Skipped : UnitResult::Verdict::Passed, pass.seconds,
          Reusing::Reused};
}

UnitResult as_running(const UnitPass& pass, std::string reason) {
  return {pass.name,    pass.file,        UnitResult::Verdict::Run,
          pass.seconds, Reusing::Nothing, std::move(reason)};
}

std::vector<SeenRead> UnitJudge::reads_of(std::vector<size_t> groups) const {
  const auto is_read = reads_needed_by(records_, std::move(groups));
  std::map<Read, Digest> distinct;
  for (size_t at = 0; at < is_read.size(); ++at) {
    if (is_read[at] && records_.reads[at].read.kind != Read::Kind::Code)
      distinct.emplace(records_.reads[at].read, now_[at]);
  }
  std::vector<SeenRead> reads;
  reads.reserve(distinct.size());
  for (const auto& [read, state] : distinct) reads.push_back({read, state});
  return reads;
}

std::vector<RepoPath> complete_files(const std::vector<const UnitPass*>& passes) {
  std::map<std::pair<RepoPath, Digest>, Strings> names;
  for (const UnitPass* pass : passes) {
    if (!pass->file.empty()) names[{pass->file, pass->siblings}].push_back(pass->name);
  }
  std::vector<RepoPath> files;
  for (auto& [file, units] : names) {
    if (digest_of_units(std::move(units)) == file.second) files.push_back(file.first);
  }
  sort_unique(files);
  return files;
}

std::string describe_change(const Read& read, ReadStates& states) {
  const std::string cause = states.cause_of_change({read});
  if (read.kind == Read::Kind::Program) return fmt::format("the program {} changed", cause);
  if (read.kind == Read::Kind::Presence) return cause + " came or went";
  if (read.kind == Read::Kind::Server) return "it uses " + cause;
  const bool is_listing = read.kind == Read::Kind::Names || read.kind == Read::Kind::ListedNames;
  return is_listing ? fmt::format("the names in {} changed", cause) : cause + " changed";
}

}  // namespace testwake::engine
