#include "unit_run.hpp"

#include <fmt/format.h>

#include "test_running.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/model/intact_contexts.hpp"
#include "testwake/policy/wake.hpp"

namespace testwake::engine {
namespace {

bool has_run(const UnitResult& unit) {
  return unit.reusing != Reusing::Reused &&
         (unit.passed() || unit.verdict == UnitResult::Verdict::Failed);
}

bool has_stood_aside(const tools::Journal& journal) {
  return !journal.declined.empty() && journal.entries.empty();
}

// A unit that is left out takes what the plan knows of it, and one that ran the reason.
UnitResult with_plan(UnitResult unit, const UnitPlan* plan, const UnitResult* planned) {
  if (unit.reusing == Reusing::Reused) {
    if (planned != nullptr) unit.seconds = planned->seconds;
    return planned == nullptr || planned->reusing != Reusing::Reused ? unit : *planned;
  }
  if (plan == nullptr || unit.is_left_to_others()) return unit;
  unit.reason = planned == nullptr ? "it has no record" : planned->reason;
  if (planned == nullptr) return unit;
  if (planned->reusing == Reusing::Reused) {
    unit.reason = "its runner could not use its earlier pass";
  } else {
    unit.reusing = planned->reusing;
  }
  return unit;
}

// Whether the adapter has come to a key that no pass has, as for another test program. The unit
// would then have run in any case, so its failure says nothing against reuse.
bool has_new_key(const std::string& context, const Trace& trace, const UnitPlan* plan) {
  if (plan == nullptr || !plan->intact) return false;
  const auto& groups = plan->intact->records.groups;
  return std::ranges::any_of(trace.contexts, [&](const std::string& name) {
    return unit_of_keyed(name) == context &&
           std::ranges::find(groups, name, &ReadGroup::name) == groups.end();
  });
}

std::vector<RepoPath> listed_by_reused_units(const Plan& plan, const std::vector<size_t>& members) {
  std::map<RepoPath, size_t> listers;
  size_t reusers = 0;
  for (const size_t member : members) {
    const auto& units = plan.decisions[member].units;
    if (!units || units->reused_reads.empty()) continue;
    ++reusers;
    for (const auto& seen : units->reused_reads) {
      if (seen.read.kind == Read::Kind::Names) ++listers[seen.read.path];
    }
  }
  std::vector<RepoPath> folders;
  for (const auto& [folder, count] : listers) {
    if (count == reusers) folders.push_back(folder);
  }
  return folders;
}

}  // namespace

bool runs_by_unit(const Request& request, const Decision& decision) {
  return decision.units || decision.unit_share || !decision.slice.empty() ||
         !request.only_tests.empty();
}

void list_as_one_unit(const Session& session, const Project& project, const Decision& decision,
                      Result& result) {
  const bool passed = result.status == Status::Passed || result.status == Status::Flaky;
  const bool failed = result.status == Status::Failed || result.status == Status::Timeout;
  if (!project.tracing.asks_for_units() || !result.units.empty() || !(passed || failed)) return;
  const auto is_one_unit = [&](const Command& test) {
    const std::string& root = session.place.root;
    return tools::recognise(test.line, path::join(root, test.folder), root).is_one_unit;
  };
  if (project.tests.empty() ||
      !std::all_of(project.tests.begin(), project.tests.end(), is_one_unit))
    return;
  const std::string name = path::display(project.path);
  result.units.push_back({name, name,
                          passed ? UnitResult::Verdict::Passed : UnitResult::Verdict::Failed,
                          result.seconds, decision.reusing});
}

UnitRun::UnitRun(const Session& session, const Plan& plan, std::vector<size_t> members,
                 Outlines& outlines)
    : session_(session), plan_(plan), members_(std::move(members)), code_(session, outlines) {
  const auto& projects = plan.workspace->projects;
  const Project& first = projects[members_.front()];
  job_ = {.root = session.place.root,
          .unit = first.tracing.unit == Unit::Test ? Unit::Test : Unit::File,
          .only = session.request.only_tests,
          .share = plan.decisions[members_.front()].unit_share,
          .listed = listed_by_reused_units(plan, members_)};
  for (const size_t member : members_) {
    std::ranges::copy(plan.decisions[member].slice, std::back_inserter(job_.only));
    is_slice_ |= !plan.decisions[member].slice.empty();
  }
  // A pass would be stored without the settings that the full suite gives it.
  for (const size_t member : job_.only.empty() ? std::vector<size_t>() : members_) {
    const auto& units = plan.decisions[member].units;
    for (const auto& change : units ? units->process.changes : std::vector<ProcessChange>()) {
      if (policy::runs_along(change)) job_.only.push_back(change.by);
    }
  }
  const auto in_process = members_of_process(plan, members_.front());
  const auto goes_by_project = [&](size_t member) {
    return projects[member].tracing.reuse == Reuse::Auto;
  };
  if (std::ranges::all_of(in_process, goes_by_project) && !job_.share && job_.only.empty()) {
    job_.alone = in_process.size() == 1;
    job_.members.reserve(in_process.size());
    for (const size_t member : in_process) job_.members.push_back(projects[member].path);
  }
  bool is_first_to_reuse = true;
  for (const size_t member : members_) {
    const auto& units = plan.decisions[member].units;
    if (!units) continue;
    for (const auto& unit : units->known) {
      if (unit.reusing == Reusing::Reused) job_.reused.push_back(unit.name);
    }
    job_.reused_files.insert(job_.reused_files.end(), units->reused_files.begin(),
                             units->reused_files.end());
    if (const auto& undecided = units->undecided) {
      job_.undecided.insert(job_.undecided.end(), undecided->names.begin(), undecided->names.end());
      job_.wanted_outlines.insert(job_.wanted_outlines.end(), undecided->wanted.begin(),
                                  undecided->wanted.end());
    }
    if (units->intact) {
      for (const auto& [name, group] : units->intact->of_reused) job_.reused_keys.push_back(name);
      for (const auto& [name, group] : units->intact->of_others) job_.intact.push_back(name);
    }
    if (units->reused_reads.empty()) continue;
    if (std::exchange(is_first_to_reuse, false)) job_.held = units->held;
    std::erase_if(job_.held, [&](const RepoPath& file) {
      return !std::binary_search(units->held.begin(), units->held.end(), file);
    });
  }
  for (auto* names : {&job_.reused, &job_.reused_files, &job_.only, &job_.reused_keys, &job_.intact,
                      &job_.undecided})
    sort_unique(*names);
  sort_unique(job_.wanted_outlines);
  const std::string& root = session.place.root;
  const auto joins_runs = [&](const Command& test) {
    return tools::recognise(test.line, path::join(root, test.folder), root).joins_runs;
  };
  for (const size_t member : members_) {
    if (projects[member].tests.size() < 2) continue;
    has_several_runs_ = true;
    if (!std::ranges::all_of(projects[member].tests, joins_runs))
      unsupported_reason_ = "it has more than one suite";
  }
  const auto& membership = first.tests.front().membership;
  for (size_t at = 0; membership && at < projects.size(); ++at) {
    for (const auto& test : projects[at].tests) {
      if (test.membership && test.membership->run == membership->run)
        by_path_.emplace(projects[at].path, at);
    }
  }
  job_.batch.reserve(by_path_.size());
  for (const auto& [folder, at] : by_path_) job_.batch.push_back(folder);
  job_.is_filtered = membership && !membership->run.whole_line.empty();
}

void UnitRun::prepare(process::ShellRun& run, const std::string& folder, bool is_traced) {
  if (!unsupported_reason_.empty()) return;
  job_.records_code = is_traced && std::ranges::any_of(members_, [&](size_t member) {
                        return plan_.project_of(member).tracing.reuse != Reuse::Off;
                      });
  if (job_.records_code) job_.memory = adapters_memory(session_);
  const auto found = tools::recognise(run.line, run.folder, session_.place.root);
  unsupported_reason_ = found.unsupported_reason;
  if (!unsupported_reason_.empty()) return;
  try {
    if (folder.empty() || folder.find_first_of(": \t\n\"'\\") != std::string::npos)
      throw Error("there is no temporary folder with a plain name; set TMPDIR");
    for (const size_t member : members_) {
      if (const auto& units = plan_.decisions[member].units)
        attachments_.hand_out(*units, folder, job_);
    }
    process::ShellRun joined = run;
    tools::hand_over(job_, found.adapters, folder, joined);
    run = std::move(joined);
  } catch (const Error& error) {
    unsupported_reason_ = error.what();
  }
}

void UnitRun::judge(const std::string& folder) {
  try {
    const GivenOutlines given = code_.given_in(tools::read_journal(folder), folder);
    for (const size_t member : members_) {
      const auto& units = plan_.decisions[member].units;
      if (!units || !units->undecided) continue;
      UndecidedUnits::Answer answer = units->undecided->answer(given);
      for (auto& unit : answer.units) {
        // What the adapter has been told to leave out stays so.
        if (std::ranges::binary_search(job_.reused, unit.name)) continue;
        if (!std::ranges::binary_search(job_.undecided, unit.name)) {
          std::erase(answer.reused_files, unit.file);
          continue;
        }
        answered_[unit.name] = std::move(unit);
      }
      job_.reused_files.insert(job_.reused_files.end(), answer.reused_files.begin(),
                               answer.reused_files.end());
      job_.intact.insert(job_.intact.end(), answer.intact.begin(), answer.intact.end());
      UndecidedUnits::Answer& all = answers_[member];
      std::ranges::move(answer.code, std::back_inserter(all.code));
      std::ranges::move(answer.files_to_load, std::back_inserter(all.files_to_load));
    }
    for (const auto& [name, unit] : answered_) {
      if (unit.reusing == Reusing::Reused) job_.reused.push_back(name);
    }
    sort_unique(job_.reused);
    sort_unique(job_.reused_files);
    sort_unique(job_.intact);
    tools::write_answer(job_, folder);
  } catch (const Error& error) {
    log::debug(std::string("the runner gets no answer: ") + error.what());
  }
}

const UnitResult* UnitRun::planned(const std::string& unit, const UnitPlan* plan) const {
  if (const auto late = answered_.find(unit); late != answered_.end()) return &late->second;
  return plan == nullptr ? nullptr : plan->find(unit);
}

RepoPath UnitRun::unloaded_file(size_t member) const {
  const auto& units = plan_.decisions[member].units;
  std::vector<RepoPath> files = units ? units->files_to_load : std::vector<RepoPath>();
  if (const auto late = answers_.find(member); late != answers_.end())
    std::ranges::copy(late->second.files_to_load, std::back_inserter(files));
  const auto unloaded =
      std::ranges::find_if(files, [&](const RepoPath& file) { return !code_.has_loaded(file); });
  return unloaded == files.end() ? "" : *unloaded;
}

std::shared_ptr<const CodeReads> UnitRun::add_code_to(Trace& trace) const {
  if (!unsupported_reason_.empty() || !trace.incomplete.empty()) return nullptr;
  return std::make_shared<const CodeReads>(code_.add_to(trace));
}

// Empty if every unit that the runner found has a verdict or a skip reason, or none was left out.
std::string UnitRun::shortfall_of(const tools::Journal& journal) const {
  if (!job_.skips_any() || has_stood_aside(journal)) return "";
  if (!journal.ended) return fmt::format("{} did not say what it ran", journal.runner);
  bool has_left_out = !journal.reused_files.empty() || !job_.only.empty();
  Strings missing;
  for (const auto& file : journal.reused_files) {
    if (!std::binary_search(job_.reused_files.begin(), job_.reused_files.end(), file))
      missing.push_back(file);
  }
  for (const auto& entry : journal.entries) {
    const UnitResult& unit = entry.unit;
    for (const auto& keyed : entry.intact) {
      has_left_out = true;
      if (job_.skip_reason(unit.name, unit.file, keyed) != "reused") missing.push_back(unit.name);
    }
    if (has_run(unit) || (unit.reusing == Reusing::Reused && !entry.intact.empty())) continue;
    const auto word = unit.reusing == Reusing::Reused ? "reused" : name_of(unit.verdict);
    has_left_out |= unit.verdict != UnitResult::Verdict::Cancelled;
    if (job_.skip_reason(unit.name, unit.file) != word) missing.push_back(unit.name);
  }
  constexpr size_t kMostMissingNamed = 3;
  return missing.empty() || !has_left_out
             ? ""
             : fmt::format("{} did not run {}", journal.runner,
                           text::summarize(missing, kMostMissingNamed));
}

void UnitRun::collect(const std::string& folder, const process::Ending& ending, Attempt& attempt) {
  lacks_a_run_ |= has_several_runs_ && !ending.passed();
  if (folder.empty()) return;
  tools::Journal journal = tools::read_journal(folder);
  if (unsupported_reason_.empty()) unsupported_reason_ = journal.declined;
  has_taken_job_ |= !journal.runner.empty() && !has_stood_aside(journal);
  if (journal.runner.empty()) {
    if (unsupported_reason_.empty()) unsupported_reason_ = tools::kAdapterNotLoaded;
    return;
  }
  if (const std::string shortfall = ending.passed() ? shortfall_of(journal) : "";
      !shortfall.empty()) {
    attempt.add_flaw(Flaw::UnitsMissing);
    attempt.result.status = Status::Failed;
    attempt.result.exit_code = 1;
    attempt.result.note = shortfall + "; run it whole with --no-cache";
  }
  const bool has_failure = std::any_of(
      journal.entries.begin(), journal.entries.end(),
      [](const auto& entry) { return entry.unit.verdict == UnitResult::Verdict::Failed; });
  const bool trusted = journal.ended && attempt.is_sound() &&
                       (ending.passed() || (journal.explained && has_failure));
  if (!code_.collect(journal, folder) && unsupported_reason_.empty())
    unsupported_reason_ = "its adapter has named an outline that it did not give";
  claims_build_ &= journal.claims_build;
  isolates_ &= journal.isolates;
  for (auto& entry : journal.entries) add(std::move(entry), trusted, folder);
  if (!journal.whole.empty()) whole_reason_ = journal.whole;
  process_changes_.insert(process_changes_.end(), journal.changes.begin(), journal.changes.end());
  for (const size_t member : members_) {
    const auto& units = plan_.decisions[member].units;
    if (!units) continue;
    for (const auto& known : units->known) {
      const UnitResult& unit = *planned(known.name, units.get());
      if (unit.reusing == Reusing::Reused &&
          std::binary_search(journal.reused_files.begin(), journal.reused_files.end(), unit.file))
        add({unit}, trusted, folder);
    }
  }
}

void UnitRun::add(tools::Journal::Entry entry, bool trusted, const std::string& folder) {
  const auto [place, is_new] = seen_.try_emplace(entry.unit.name);
  Seen& seen = place->second;
  seen.doubted |= has_run(entry.unit) && (!trusted || !entry.unit.passed());
  entry.unit.failed_earlier =
      seen.entry.unit.failed_earlier || seen.entry.unit.verdict == UnitResult::Verdict::Failed;
  if (trusted) seen.intact.insert(seen.intact.end(), entry.intact.begin(), entry.intact.end());
  seen.is_partly_known |= !entry.intact.empty() && !trusted;
  if (!entry.intact.empty() && !has_run(entry.unit) && has_run(seen.entry.unit)) return;
  // A pass in one command does not make up for a failure in another.
  if (has_several_runs_ && seen.entry.unit.verdict == UnitResult::Verdict::Failed) return;
  if (!is_new && entry.unit.verdict == UnitResult::Verdict::Cancelled) return;
  seen.entry = std::move(entry);
  seen.attachment = Digest();
  if (seen.entry.attachment.empty() || seen.doubted || !has_run(seen.entry.unit)) return;
  // One attachment cannot serve two commands.
  seen.attachment = has_several_runs_
                        ? std::nullopt
                        : attachments_.keep(path::join(folder, seen.entry.attachment));
}

// A filter may take in a file of a project that is not being tested.
std::optional<size_t> UnitRun::owner_of(const RepoPath& file) const {
  if (by_path_.empty()) return members_.front();
  const RepoPath inside = path::any_file_in(file);
  for (const auto folder : path::ancestors(inside)) {
    if (const auto found = by_path_.find(folder); found != by_path_.end()) return found->second;
  }
  return std::nullopt;
}

UnitEvidence UnitRun::conclude(size_t member, Result& result, const Trace& trace,
                               const fingerprint::SecretMask& mask) const {
  const bool ran_whole = is_slice_ && !has_taken_job_ && result.status != Status::Cancelled;
  UnitEvidence evidence{.attributed = unsupported_reason_.empty(), .claims_build = claims_build_};
  evidence.leaves_some_out = job_.share || (!job_.only.empty() && !ran_whole);
  const UnitPlan* units = plan_.decisions[member].units.get();
  if (units != nullptr) evidence.reused_code = units->reused_code;
  if (const auto late = answers_.find(member); late != answers_.end())
    std::ranges::copy(late->second.code, std::back_inserter(evidence.reused_code));
  std::map<RepoPath, Strings> siblings;
  for (const auto& [name, seen] : seen_) {
    const auto owner = owner_of(seen.entry.unit.file);
    // One that no project holds may be anyone's.
    (owner.value_or(member) == member ? evidence.own_contexts : evidence.other_contexts)
        .push_back(seen.entry.context);
    if (owner != member) continue;
    UnitResult unit = with_plan(seen.entry.unit, units, planned(name, units));
    if (unit.reusing != Reusing::Reused && unit.reusing != Reusing::Nothing &&
        has_new_key(seen.entry.context, trace, units)) {
      unit.reusing = Reusing::Nothing;
      unit.reason = "its program has changed";
    }
    unit.name = mask.hide(unit.name);
    siblings[unit.file].push_back(name);
    evidence.reuses |= unit.reusing == Reusing::Reused || !seen.intact.empty();
    // Its pass is kept anew, with the inputs that it has now.
    const bool is_renewed = unit.reusing == Reusing::Reused && !seen.intact.empty() &&
                            job_.skip_reason(name, unit.file).empty();
    if (unit.verdict == UnitResult::Verdict::Failed)
      evidence.failures.emplace_back(unit.file, seen.entry.context);
    if (seen.doubted || (lacks_a_run_ && has_run(unit))) {
      evidence.doubted.push_back(unit.name);
    } else if ((has_run(unit) || is_renewed) && unit.name == name && seen.attachment &&
               !seen.is_partly_known) {
      evidence.intact.insert(evidence.intact.end(), seen.intact.begin(), seen.intact.end());
      evidence.passes.emplace_back(UnitPass{.name = name,
                                            .file = unit.file,
                                            .skipped = unit.verdict == UnitResult::Verdict::Skipped,
                                            .seconds = unit.seconds,
                                            .is_isolated = isolates_ && !seen.entry.shares_process,
                                            .attachment = *seen.attachment},
                                   seen.entry.context);
    }
    result.units.push_back(std::move(unit));
  }
  std::map<RepoPath, Digest> digests;
  for (auto& [file, names] : siblings) digests[file] = digest_of_units(std::move(names));
  for (auto& [pass, context] : evidence.passes) pass.siblings = digests[pass.file];

  if (result.status == Status::NoTests && !result.units.empty()) {
    result.status = Status::Passed;
    result.note.clear();
  }
  const Decision& decision = plan_.decisions[member];
  if (!runs_by_unit(session_.request, decision)) result.units.clear();
  // Someone who has not asked for units is told of them only when they save something.
  if (!plan_.project_of(member).tracing.asks_for_units() && !evidence.leaves_some_out) {
    if (evidence.reuses) result.add_note(tally_of(result.units));
    return evidence;
  }
  if (!result.units.empty()) result.add_note(tally_of(result.units));
  if (!whole_reason_.empty()) result.add_note("run whole, because " + whole_reason_);
  if (!unsupported_reason_.empty() && result.status != Status::Cancelled) {
    result.add_note((result.units.empty() ? "run whole, because " : "not recorded, because ") +
                    unsupported_reason_);
  } else if (decision.units && !trace.incomplete.empty()) {
    result.add_note("not recorded, because " + trace.incomplete);
  }
  if (unsupported_reason_.empty() && result.status == Status::Passed && result.units.empty() &&
      !job_.only.empty()) {
    result.status = Status::NoTests;
    result.add_note("its runner takes none of those files for tests");
  }
  return evidence;
}

}  // namespace testwake::engine
