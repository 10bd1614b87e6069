#include "undecided_units.hpp"

namespace testwake::engine {
namespace {

// It has its own copy of the records, since it is asked long after the plan was made.
class LateJudge {
 public:
  LateJudge(const UnitRecords& records, Outlines& outlines, std::string project,
            const std::vector<const UnitPass*>& reused, const std::vector<UndecidedPass>& undecided,
            std::vector<size_t> keyed)
      : records_(records),
        outlines_(outlines),
        project_(std::move(project)),
        keyed_(std::move(keyed)) {
    const auto own_copy = [&](const UnitPass* pass) {
      return &records_.passes[pass - records.passes.data()];
    };
    std::ranges::transform(reused, std::back_inserter(reused_), own_copy);
    for (const auto& [pass, unit] : undecided) undecided_.push_back({own_copy(pass), unit});
  }

  UndecidedUnits::Answer answer(const GivenOutlines& given) const {
    for (const auto& [wanted, name] : given) outlines_.note_current(project_, wanted, name);
    CodeJudge judge = judge_of_code(outlines_, records_);
    judge.compare_with_run(project_, given);
    const CodeVerdicts verdicts(records_, judge);
    std::vector<const UnitPass*> holding = reused_;
    for (const auto& [pass, unit] : undecided_) {
      if (verdicts.holds(pass->group)) holding.push_back(pass);
    }
    const LoadChecks checks = verdicts.load_checks(holding);

    UndecidedUnits::Answer answer{.files_to_load = checks.files};
    std::vector<const UnitPass*> all_reused = reused_;
    std::vector<size_t> groups;
    for (const auto& [pass, unit] : undecided_) {
      const auto check = checks.passes.find(pass);
      answer.units.push_back(check != checks.passes.end() ? as_running(*pass, check->second)
                             : verdicts.holds(pass->group)
                                 ? unit
                                 : as_running(*pass, verdicts.reason(pass->group)));
      if (answer.units.back().reusing != Reusing::Reused) continue;
      all_reused.push_back(pass);
      groups.push_back(pass->group);
    }
    for (const size_t group : keyed_) {
      if (!verdicts.holds(group)) continue;
      answer.intact.push_back(records_.groups[group].name);
      groups.push_back(group);
    }
    answer.reused_files = complete_files(all_reused);
    answer.code = code_of(records_, std::move(groups));
    return answer;
  }

 private:
  const UnitRecords records_;
  Outlines& outlines_;
  std::string project_;
  std::vector<size_t> keyed_;
  std::vector<const UnitPass*> reused_;
  std::vector<UndecidedPass> undecided_;
};

}  // namespace

std::shared_ptr<const UndecidedUnits> undecided_units(const UnitJudge& judge, Outlines& outlines,
                                                      const std::string& project,
                                                      const std::vector<const UnitPass*>& reused,
                                                      const std::vector<UndecidedPass>& undecided,
                                                      const std::vector<size_t>& keyed) {
  if (undecided.empty() && keyed.empty()) return nullptr;
  UndecidedUnits found;
  std::vector<size_t> groups = keyed;
  for (const auto& [pass, unit] : undecided) {
    found.names.push_back(pass->name);
    groups.push_back(pass->group);
  }
  const auto is_read = reads_needed_by(judge.records(), std::move(groups));
  for (const auto& edit : judge.code().edits()) {
    const auto& reads = judge.code().versions()[edit.version].reads;
    if (!edit.impacts && std::ranges::any_of(reads, [&](auto read) { return is_read[read]; }))
      found.wanted.push_back(edit.wanted);
  }
  sort_unique(found.wanted);
  found.answer = [late = std::make_shared<LateJudge>(judge.records(), outlines, project, reused,
                                                     undecided, keyed)](
                     const GivenOutlines& given) { return late->answer(given); };
  return std::make_shared<const UndecidedUnits>(std::move(found));
}

}  // namespace testwake::engine
