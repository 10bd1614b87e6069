#include "unit_lookup.hpp"

#include "lookup.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/model/intact_contexts.hpp"
#include "testwake/policy/wake.hpp"
#include "unit_judge.hpp"

namespace testwake::engine {
namespace {

UnitResult as_reused(const UnitPass& pass) {
  return {pass.name, pass.file,
          pass.skipped ? UnitResult::Verdict::Skipped : UnitResult::Verdict::Passed, pass.seconds,
          Reusing::Reused};
}

// A unit's group needs that of its run, which has no name.
std::vector<RepoPath> shared_by_all_runs(const UnitRecords& records, const UnitJudge& judge,
                                         const std::vector<size_t>& units) {
  std::set<size_t> runs;
  for (const size_t unit : units) {
    for (const size_t need : records.groups[unit].needs) {
      if (records.groups[need].name.empty()) runs.insert(need);
    }
  }
  std::map<RepoPath, size_t> counts;
  for (const size_t run : runs) {
    for (const auto& seen : judge.reads_of({run})) {
      if (seen.read.kind == Read::Kind::Content) ++counts[seen.read.path];
    }
  }
  std::vector<RepoPath> files;
  for (const auto& [file, count] : counts) {
    if (count == runs.size()) files.push_back(file);
  }
  return files;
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
    std::vector<const UnitPass*> reused;
    std::vector<size_t> groups;
    for (const UnitPass* pass : judge.best_passes()) {
      const Read* change = judge.to_changes().end_of(pass->group);
      if (change != nullptr && has_gone(*pass, newest_siblings[pass->file])) continue;
      found.known.push_back(change == nullptr
                                ? offered(*pass, records.process)
                                : UnitResult{pass->name, pass->file, UnitResult::Verdict::Run,
                                             pass->seconds, Reusing::Nothing, reason_for(*change)});
      if (change == nullptr && !pass->is_isolated && question_.options.reuse == Reuse::Auto)
        found.seconds_not_isolated += pass->seconds;
      if (found.known.back().reusing != Reusing::Reused) continue;
      reused.push_back(pass);
      groups.push_back(pass->group);
      if (!pass->attachment.empty()) found.attachments.emplace(pass->name, pass->attachment);
      found.has_remote_pass |= pass->is_remote;
    }
    for (const auto& name : records.failed)
      found.known.push_back({.name = name, .reason = "it failed last time"});
    std::sort(found.known.begin(), found.known.end(),
              [](const UnitResult& one, const UnitResult& other) { return one.name < other.name; });
    found.reused_files = complete_files(reused);
    found.held = shared_by_all_runs(records, judge, groups);
    add_intact(records, judge, reused, found, groups);
    found.reused_reads = judge.reads_of(std::move(groups));
    return found;
  }

 private:
  const std::string& reason_for(const Read& change) {
    const auto [known, is_new] = reasons_.try_emplace(change);
    if (is_new) known->second = describe_change(change, states_);
    return known->second;
  }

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
        if (judge.to_changes().end_of(group) != nullptr ||
            !known.try_emplace(records.groups[group].name, group).second)
          continue;
        groups.push_back(group);
        found.has_remote_pass |= pass.is_remote;
      }
    }
    found.intact = std::move(intact);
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
      return {pass.name,    pass.file,        UnitResult::Verdict::Run,
              pass.seconds, Reusing::Nothing, "its file leaves a setting in the process"};
    }
    policy::Facts facts = question_.facts;
    facts.piece = pass.is_isolated ? policy::Piece::IsolatedUnit : policy::Piece::UnitInProcess;
    facts.drawn_for_audit = question_.decision->reusing == Reusing::Audited ||
                            (may_be_drawn && is_drawn(question_.project->tracing.audit));
    const auto [reusing, why] = policy::decide_reuse(facts, question_.options);
    if (reusing == Reusing::Reused) return as_reused(pass);
    return {pass.name,    pass.file, UnitResult::Verdict::Run,
            pass.seconds, reusing,   std::string(why)};
  }

  const Session& session_;
  ReadStates& states_;
  const UnitQuestion& question_;
  std::map<Read, std::string> reasons_;
};

// One that cannot be had is missed when the job is handed over, and its unit then runs.
void download_attachments(const Session& session, const std::vector<UnitQuestion>& asked) {
  if (!session.shared || session.purpose != Purpose::Run) return;
  std::vector<Digest> names;
  for (const auto& each : asked) {
    if (!each.decision->units) continue;
    for (const auto& [unit, name] : each.decision->units->attachments) {
      if (!session.outputs->has(name)) names.push_back(name);
    }
  }
  sort_unique(names);
  const Strings blobs = session.shared->read_lists(names);
  try {
    for (size_t at = 0; at < names.size(); ++at) {
      if (!blobs[at].empty()) session.outputs->add(names[at], one_chunk(blobs[at]));
    }
  } catch (const Error& error) {
    log::debug(std::string("some attachments are not kept: ") + error.what());
  }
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
      if (judge.holds(*pass)) decision.result.units.push_back(as_reused(*pass));
    }
  }
  download_attachments(session, asked);
}

}  // namespace testwake::engine
