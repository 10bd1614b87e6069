#include "testwake/engine/unit_queries.hpp"

#include "../lookup/unit_judge.hpp"
#include "../planning/action_graph.hpp"

namespace testwake::engine {
namespace {

struct FoundRecords {
  Digest action_id;
  UnitRecords records;
  // They were made with today's command, variables and toolchain.
  bool is_current = true;
};

// With no plan at hand, and so with every action that one could have.
std::optional<Fingerprint> fingerprint_of_tests(const Session& session,
                                                Fingerprinter& fingerprinter, size_t project) {
  Plan plan{session.workspace};
  add_actions(session, plan);
  if (!plan.actions[project].is_test()) return std::nullopt;
  return fingerprinter.of(plan.actions, {project}).front();
}

FoundRecords nearest_records(const Session& session, Fingerprinter& fingerprinter, size_t project) {
  const Project& own = session.workspace->projects[project];
  if (!session.cache || !own.tracing.has_units() || own.tests.empty()) return {};
  if (const auto fingerprint = fingerprint_of_tests(session, fingerprinter, project)) {
    const Digest action_id = unit_action_id(own, *fingerprint);
    UnitRecords records =
        std::move(find_unit_records(session, fingerprinter.lists(), {action_id}).front());
    if (!records.passes.empty() || !records.failed.empty()) return {action_id, std::move(records)};
  }
  const auto last = session.cache->last_unit_action_id(own);
  return last ? FoundRecords{*last, session.cache->unit_records(*last), false} : FoundRecords{};
}

// By read.
std::vector<bool> reads_within(const UnitRecords& records, const std::vector<RepoPath>& files) {
  const std::set<std::string_view> places(files.begin(), files.end());
  std::vector<bool> found;
  for (const auto& [read, state, age] : records.reads) {
    if (read.kind == Read::Kind::Code) {
      found.push_back(places.contains(version_of(read).value_or(CodeVersion()).file));
      continue;
    }
    auto folders = path::ancestors(read.path);
    folders.emplace_back(read.path);
    found.push_back((read.kind == Read::Kind::Content || read.kind == Read::Kind::Presence ||
                     read.kind == Read::Kind::Meaning || read.kind == Read::Kind::Loaded) &&
                    std::any_of(folders.begin(), folders.end(),
                                [&](std::string_view place) { return places.contains(place); }));
  }
  return found;
}

Strings whole_chain(const Trails& trails, const UnitPass& pass, ReadStates& states) {
  const Read* end = trails.end_of(pass.group);
  if (end == nullptr) return {};
  Strings chain = trails.chain_from(pass.group);
  chain.push_back(states.cause_of_change({*end}));
  return chain;
}

}  // namespace

std::vector<UnitTrail> explain_units(const Session& session, Fingerprinter& fingerprinter,
                                     const Plan& plan, size_t project, const std::string& test) {
  const Project& own = session.workspace->projects[project];
  const RepoPath here = path::relative(session.request.working_folder, session.place.root);
  const Strings spellings{test, path::join(own.path, test), path::join(here, test)};
  const auto is_named = [&](const std::string& name) {
    return std::any_of(spellings.begin(), spellings.end(), [&](const std::string& each) {
      return name == each || name.starts_with(each + "::") || name.starts_with(each + '[') ||
             name.ends_with("::" + each);
    });
  };
  const FoundRecords found = nearest_records(session, fingerprinter, project);
  ReadStates states(session, fingerprinter);
  const UnitJudge judge(found.records, found.action_id, own, states);
  std::vector<RepoPath> changes;
  for (const auto& change : plan.changes.changes) changes.push_back(change.path);
  const Trails to_diff(found.records, reads_within(found.records, changes));

  std::vector<UnitTrail> trails;
  for (const auto& name : found.records.failed) {
    if (is_named(name)) trails.push_back({name, "it failed last time"});
  }
  for (const UnitPass* pass : judge.best_passes()) {
    if (!is_named(pass->name) && !contains(spellings, pass->file)) continue;
    if (!judge.holds(*pass)) {
      trails.push_back(judge.trail_of(*pass));
      continue;
    }
    trails.push_back({pass->name, found.is_current ? "" : "its command, variables or tools changed",
                      whole_chain(to_diff, *pass, states)});
  }
  return trails;
}

std::vector<RecordedTest> recorded_tests(const Session& session, Fingerprinter& fingerprinter,
                                         size_t project, const AskedFiles& files) {
  const FoundRecords found = nearest_records(session, fingerprinter, project);
  ReadStates states(session, fingerprinter);
  const UnitJudge judge(found.records, found.action_id, session.workspace->projects[project],
                        states);
  auto asked = reads_within(found.records, files.files);
  auto changed_besides = judge.changed();
  for (size_t at = 0; at < asked.size(); ++at)
    changed_besides[at] = changed_besides[at] && !asked[at];
  for (const auto& edit : judge.code().edits()) {
    if (edit.impacts && edit.impacts->empty()) continue;
    for (const auto read : judge.code().versions()[edit.version].reads)
      changed_besides[read] = !asked[read];
  }
  CodeJudge supposed = judge_of_code(states.outlines(), found.records);
  supposed.suppose_edits(files.lines);
  const CodeVerdicts to_lines(found.records, supposed);
  for (size_t at = 0; at < asked.size(); ++at) {
    const Read& read = found.records.reads[at].read;
    if (asked[at] && read.kind >= Read::Kind::Loaded)
      asked[at] = !files.lines.contains(states.cause_of_change({read}));
  }
  const Trails to_asked(found.records, asked);
  const Trails to_others(found.records, changed_besides);

  std::map<RepoPath, RecordedTest> tests;
  std::vector<const UnitPass*> current;
  for (const UnitPass* pass : judge.best_passes()) {
    if (pass->file.empty() || !files::stamp(path::join(session.place.root, pass->file))) continue;
    RecordedTest& test = tests.try_emplace(pass->file, RecordedTest{pass->file}).first->second;
    if (test.chain.empty()) test.chain = whole_chain(to_asked, *pass, states);
    if (test.chain.empty() && to_lines.is_reached(pass->group)) {
      UnitTrail trail;
      to_lines.add_chain(pass->group, trail);
      test.chain = std::move(trail.chain);
    }
    if (judge.is_unchanged(pass->group) || to_others.end_of(pass->group) == nullptr)
      current.push_back(pass);
  }
  // With another command, toolchain or system, a test may read other files.
  if (!found.is_current) current.clear();
  for (const auto& file : complete_files(current)) tests[file].is_up_to_date = true;
  std::vector<RecordedTest> sorted;
  sorted.reserve(tests.size());
  for (auto& [file, test] : tests) sorted.push_back(std::move(test));
  return sorted;
}

}  // namespace testwake::engine
