#include "unit_lookup.hpp"

#include "unit_judge.hpp"

namespace testwake::engine {
namespace {

using Verdict = UnitResult::Verdict;

UnitResult as_reused(const UnitPass& pass) {
  return {pass.name, pass.file, pass.skipped ? Verdict::Skipped : Verdict::Passed, pass.seconds,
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
  UnitPlanner(const Session& session, bool replays, const Lookup::Open& open)
      : session_(session), project_(*open.project), decision_(*open.decision) {
    if (project_.tracing.reuse == Reuse::Off) {
      unsupported_reason_ = "reuse is off";
    } else if (!replays || session.request.retry_failed) {
      unsupported_reason_ = "this run reuses nothing";
    } else if (project_.tracing.reuse == Reuse::On && session.cache->is_suspended(project_)) {
      unsupported_reason_ = "a failed audit has suspended reuse";
    }
  }

  UnitPlan plan(const UnitRecords& records, const UnitJudge& judge) const {
    std::map<std::string_view, Digest> newest_siblings;
    for (const auto& pass : records.passes) newest_siblings.try_emplace(pass.file, pass.siblings);
    UnitPlan found;
    std::vector<const UnitPass*> reused;
    std::vector<size_t> groups;
    for (const UnitPass* pass : judge.best_passes()) {
      const Read* change = judge.to_changes().end_of(pass->group);
      if (change != nullptr && has_gone(*pass, newest_siblings[pass->file])) continue;
      found.known.push_back(change == nullptr
                                ? offered(*pass)
                                : UnitResult{pass->name, pass->file, Verdict::Run, pass->seconds,
                                             Reusing::Nothing, describe_change(*change)});
      if (found.known.back().reusing != Reusing::Reused) continue;
      reused.push_back(pass);
      groups.push_back(pass->group);
      found.borrows |= pass->borrowed;
    }
    for (const auto& name : records.failed)
      found.known.push_back({.name = name, .reason = "it failed last time"});
    std::sort(found.known.begin(), found.known.end(),
              [](const UnitResult& one, const UnitResult& other) { return one.name < other.name; });
    found.reused_files = complete_files(reused);
    found.held = shared_by_all_runs(records, judge, groups);
    found.reused_reads = judge.reads_of(std::move(groups));
    return found;
  }

 private:
  bool has_gone(const UnitPass& pass, const Digest& newest_siblings) const {
    return !pass.file.empty() && (pass.siblings != newest_siblings ||
                                  !files::stamp(path::join(session_.place.root, pass.file)));
  }

  UnitResult offered(const UnitPass& pass) const {
    const auto run = [&](Reusing reusing, const std::string& reason) {
      return UnitResult{pass.name, pass.file, Verdict::Run, pass.seconds, reusing, reason};
    };
    if (!unsupported_reason_.empty()) return run(Reusing::Nothing, unsupported_reason_);
    if (project_.tracing.reuse == Reuse::Observe)
      return run(Reusing::Observed, "reuse only observes");
    if (decision_.reusing == Reusing::Audited || is_drawn(project_.tracing.audit))
      return run(Reusing::Audited, "it was drawn for the audit");
    return as_reused(pass);
  }

  const Session& session_;
  const Project& project_;
  const Decision& decision_;
  // Why no unit may be reused.
  std::string unsupported_reason_;
};

}  // namespace

bool keeps_unit_records(const Project& project, const Decision& decision) {
  return project.tracing.unit != Unit::Project && project.tracing.trace && decision.fingerprint;
}

void decide_units(const Session& session, ReadStates& states, bool replays,
                  const std::vector<Lookup::Open>& open) {
  std::vector<Lookup::Open> asked;
  std::vector<Digest> subjects;
  for (const auto& each : open) {
    const Result& result = each.decision->result;
    // A pass from the shared cache does not list its units.
    const bool lacks_units = result.status == Status::Passed && result.units.empty();
    if (!keeps_unit_records(*each.project, *each.decision) || (result.cached && !lacks_units))
      continue;
    asked.push_back(each);
    subjects.push_back(unit_subject(*each.project, *each.decision->fingerprint));
  }
  const auto records = find_unit_records(session, subjects);
  for (size_t at = 0; at < asked.size(); ++at) {
    const UnitJudge judge(records[at], subjects[at], *asked[at].project, states);
    Decision& decision = *asked[at].decision;
    if (!decision.result.cached) {
      decision.units = std::make_shared<UnitPlan>(
          UnitPlanner(session, replays, asked[at]).plan(records[at], judge));
      continue;
    }
    for (const UnitPass* pass : judge.best_passes()) {
      if (judge.holds(*pass)) decision.result.units.push_back(as_reused(*pass));
    }
  }
}

}  // namespace testwake::engine
