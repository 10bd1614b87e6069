#include "unit_lookup.hpp"

#include "lookup.hpp"
#include "shared_reads.hpp"
#include "testwake/model/intact_contexts.hpp"
#include "testwake/policy/wake.hpp"
#include "undecided_units.hpp"
#include "unit_judge.hpp"

namespace testwake::engine {
namespace {

// A unit's group needs that of its run, which has no name.
std::vector<RepoPath> shared_by_all_runs(const UnitRecords& records, const UnitJudge& judge,
                                         const Outlines& outlines,
                                         const std::vector<size_t>& units) {
  std::set<size_t> runs;
  for (const size_t unit : units) {
    for (const size_t need : records.groups[unit].needs) {
      if (records.groups[need].name.empty()) runs.insert(need);
    }
  }
  std::map<RepoPath, size_t> counts;
  for (const size_t run : runs) {
    std::set<RepoPath> unchanged;
    for (const auto& seen : judge.reads_of({run})) {
      if (seen.read.kind == Read::Kind::Content) unchanged.insert(seen.read.path);
    }
    for (const auto& read : code_of(records, {run})) {
      const auto version = version_of(read);
      if (version && !version->is_built() && version->source == outlines.source_of(version->file))
        unchanged.insert(version->file);
    }
    for (const auto& file : unchanged) ++counts[file];
  }
  std::vector<RepoPath> files;
  for (const auto& [file, count] : counts) {
    if (count == runs.size()) files.push_back(file);
  }
  return files;
}

std::vector<size_t> groups_of(const std::vector<const UnitPass*>& passes) {
  std::vector<size_t> groups;
  groups.reserve(passes.size());
  for (const UnitPass* pass : passes) groups.push_back(pass->group);
  return groups;
}

class UnitPlanner {
 public:
  UnitPlanner(const Session& session, ReadStates& states, const UnitQuestion& question)
      : session_(session), states_(states), question_(question) {}

  UnitPlan plan(const UnitRecords& records, const UnitJudge& judge) {
    std::map<std::string_view, Digest> newest_siblings;
    for (const auto& pass : records.passes) newest_siblings.try_emplace(pass.file, pass.siblings);
    UnitPlan found;
    found.process = records.process;
    found.keeps_parts = would_reuse(std::ranges::all_of(records.passes, &UnitPass::is_isolated));
    found.files_to_load = judge.files_to_load();
    std::vector<const UnitPass*> reused;
    std::vector<UndecidedPass> undecided;
    for (const UnitPass* pass : judge.best_passes()) {
      const bool holds = judge.holds(*pass);
      if (!holds && has_gone(*pass, newest_siblings[pass->file])) continue;
      if (!holds && session_.request.budget) found.trails.push_back(judge.trail_of(*pass));
      const bool may_hold = holds || judge.is_undecided(*pass);
      UnitResult unit = may_hold ? offered(*pass, records.process) : UnitResult();
      const bool is_offered = unit.reusing == Reusing::Reused;
      if (!holds && unit.reusing != Reusing::Nothing) undecided.push_back({pass, unit});
      found.known.push_back(holds ? std::move(unit) : as_running(*pass, judge.reason_of(*pass)));
      if (holds && !pass->is_isolated && question_.options.reuse == Reuse::Auto)
        found.seconds_not_isolated += pass->seconds;
      if (!is_offered) continue;
      if (holds) reused.push_back(pass);
      if (!pass->attachment.empty()) found.attachments.emplace(pass->name, pass->attachment);
      found.has_remote_pass |= pass->is_remote;
    }
    for (const auto& name : records.failed)
      found.known.push_back({.name = name, .reason = "it failed last time"});
    std::sort(found.known.begin(), found.known.end(),
              [](const UnitResult& one, const UnitResult& other) { return one.name < other.name; });
    found.reused_files = complete_files(reused);
    std::vector<size_t> groups = groups_of(reused);
    std::vector<const UnitPass*> offered_passes = reused;
    for (const auto& [pass, unit] : undecided) {
      if (unit.reusing == Reusing::Reused) offered_passes.push_back(pass);
    }
    std::vector<size_t> with_undecided = groups_of(offered_passes);
    found.held = shared_by_all_runs(records, judge, states_.outlines(), with_undecided);
    add_intact(records, judge, offered_passes, found, groups);
    std::vector<size_t> keyed;
    if (found.intact) {
      for (const auto& [name, group] : found.intact->undecided) keyed.push_back(group);
    }
    found.undecided = undecided_units(judge, states_.outlines(), question_.project->name, reused,
                                      undecided, keyed);
    with_undecided.insert(with_undecided.end(), keyed.begin(), keyed.end());
    with_undecided.insert(with_undecided.end(), groups.begin(), groups.end());
    found.reused_reads = judge.reads_of(std::move(with_undecided));
    found.reused_code = code_of(records, std::move(groups));
    return found;
  }

 private:
  // A unit with a changed input may still be reused, if its adapter comes to the same key.
  void add_intact(const UnitRecords& records, const UnitJudge& judge,
                  const std::vector<const UnitPass*>& reused, UnitPlan& found,
                  std::vector<size_t>& groups) const {
    const auto is_keyed = [](const ReadGroup& group) { return !unit_of_keyed(group.name).empty(); };
    if (std::none_of(records.groups.begin(), records.groups.end(), is_keyed)) return;
    auto intact = std::make_shared<IntactContexts>(IntactContexts{records});
    for (const UnitPass* pass : reused) {
      for (const auto group : keyed_groups_of(records, *pass))
        intact->of_reused.try_emplace(records.groups[group].name, group);
    }
    // Such a unit is reused by its pass, or runs in full, as for the audit.
    std::set<std::string_view> undecided;
    for (const UnitPass* pass : judge.best_passes()) {
      if (judge.is_undecided(*pass)) undecided.insert(pass->name);
    }
    for (const auto& pass : records.passes) {
      const UnitResult* planned = found.find(pass.name);
      if (planned == nullptr || offered(pass, records.process, false).reusing != Reusing::Reused)
        continue;
      // One whose pass holds and that runs all the same, as for the audit, has to run in full.
      const bool is_reused = planned->reusing == Reusing::Reused;
      if (is_reused != judge.holds(pass) || (!is_reused && planned->reusing != Reusing::Nothing))
        continue;
      auto& known = is_reused ? intact->of_reused : intact->of_others;
      for (const auto group : keyed_groups_of(records, pass)) {
        if (!is_reused && judge.is_undecided(group) && !undecided.contains(pass.name)) {
          intact->undecided.try_emplace(records.groups[group].name, group);
          found.has_remote_pass |= pass.is_remote;
        }
        if (!judge.is_unchanged(group) ||
            !known.try_emplace(records.groups[group].name, group).second)
          continue;
        groups.push_back(group);
        found.has_remote_pass |= pass.is_remote;
      }
    }
    found.intact = std::move(intact);
  }

  bool would_reuse(bool is_isolated) const {
    policy::Facts facts = question_.facts;
    facts.piece = is_isolated ? policy::Piece::IsolatedUnit : policy::Piece::UnitInProcess;
    facts.drawn_for_audit = false;
    return policy::decide_reuse(facts, question_.options).reusing == Reusing::Reused;
  }

  bool has_gone(const UnitPass& pass, const Digest& newest_siblings) const {
    return !pass.file.empty() && (pass.siblings != newest_siblings ||
                                  !files::stamp(path::join(session_.place.root, pass.file)));
  }

  UnitResult offered(const UnitPass& pass, const ProcessRecord& process,
                     bool may_be_drawn = true) const {
    const auto is_its_setting = [&](const ProcessChange& change) {
      return policy::runs_along(change) && change.by == pass.file;
    };
    if (std::ranges::any_of(process.changes, is_its_setting)) {
      return as_running(pass, "its file leaves a setting in the process");
    }
    policy::Facts facts = question_.facts;
    facts.piece = pass.is_isolated ? policy::Piece::IsolatedUnit : policy::Piece::UnitInProcess;
    facts.drawn_for_audit = question_.decision->reusing == Reusing::Audited ||
                            (may_be_drawn && is_drawn_for_audit(session_, *question_.project));
    const auto [reusing, why] = policy::decide_reuse(facts, question_.options);
    if (reusing == Reusing::Reused) return as_reused(pass);
    return {pass.name,    pass.file, UnitResult::Verdict::Run,
            pass.seconds, reusing,   std::string(why)};
  }

  const Session& session_;
  ReadStates& states_;
  const UnitQuestion& question_;
};

// One that cannot be had is missed when the job is handed over, and its unit then runs.
void download_attachments(const Session& session, const std::vector<UnitQuestion>& asked) {
  if (!session.shared || session.purpose != Purpose::Run) return;
  std::vector<Digest> names;
  for (const auto& each : asked) {
    if (!each.decision->units) continue;
    for (const auto& [unit, name] : each.decision->units->attachments) names.push_back(name);
  }
  fetch_blobs(session, std::move(names));
}

}  // namespace

bool keeps_unit_records(const Project& project, const Decision& decision) {
  const TraceSettings& tracing = project.tracing;
  return tracing.has_units() && tracing.trace && decision.fingerprint &&
         (tracing.asks_for_units() || decision.untraced.empty());
}

void decide_units(const Session& session, ReadStates& states,
                  const std::vector<UnitQuestion>& questions) {
  std::vector<UnitQuestion> asked;
  std::vector<Digest> action_ids;
  for (const auto& each : questions) {
    const Result& result = each.decision->result;
    // A pass from the shared cache does not list its units.
    const bool lacks_units = result.status == Status::Passed && result.units.empty() &&
                             each.project->tracing.asks_for_units();
    if (!keeps_unit_records(*each.project, *each.decision) ||
        (result.status != Status::Run && !(result.cached && lacks_units)))
      continue;
    asked.push_back(each);
    action_ids.push_back(unit_action_id(*each.project, *each.decision->fingerprint));
  }
  const auto records = find_unit_records(session, states.lists(), action_ids);
  for (size_t at = 0; at < asked.size(); ++at) {
    const UnitJudge judge(records[at], action_ids[at], *asked[at].project, states);
    Decision& decision = *asked[at].decision;
    if (!decision.result.cached) {
      decision.units = std::make_shared<UnitPlan>(
          UnitPlanner(session, states, asked[at]).plan(records[at], judge));
      continue;
    }
    for (const UnitPass* pass : judge.best_passes()) {
      if (judge.is_unchanged(pass->group)) decision.result.units.push_back(as_reused(*pass));
    }
  }
  download_attachments(session, asked);
}

}  // namespace testwake::engine
