#include "code_verdicts.hpp"

#include <fmt/format.h>

#include <bit>

namespace testwake::engine {
namespace {

// By those of the groups that load `file`, in any version.
std::vector<std::string_view> files_loaded_with(std::string_view file, std::vector<size_t> groups,
                                                const UnitRecords& records,
                                                const CodeJudge& judge) {
  std::vector<bool> is_of_file(records.reads.size());
  for (const auto& version : judge.versions()) {
    if (version.code.file != file) continue;
    for (const auto read : version.reads) is_of_file[read] = true;
  }
  const Trails to_file(records, is_of_file);
  std::erase_if(groups, [&](size_t group) { return to_file.end_of(group) == nullptr; });
  const auto is_loaded = reads_needed_by(records, std::move(groups));
  std::vector<std::string_view> files;
  for (const auto& version : judge.versions()) {
    if (std::ranges::any_of(version.reads, [&](auto read) { return is_loaded[read]; }))
      files.emplace_back(version.code.file);
  }
  return files;
}

}  // namespace

CodeJudge judge_of_code(Outlines& outlines, const UnitRecords& records) {
  std::vector<const Read*> reads;
  reads.reserve(records.reads.size());
  for (const auto& seen : records.reads) reads.push_back(&seen.read);
  return {outlines, std::move(reads)};
}

CodeVerdicts::CodeVerdicts(const UnitRecords& records, const CodeJudge& judge)
    : records_(records),
      judge_(judge),
      reaches_(judge.edits().size()),
      reaching_(records.groups.size(), kNone),
      awaited_(records.groups.size(), kNone) {
  if (reaches_.empty()) return;
  users_ = users_of_groups(records);
  std::vector<Question> questions;
  std::vector<std::uint32_t> awaiting(records.reads.size(), kNone);
  std::vector<bool> awaits(records.reads.size());
  for (size_t at = 0; at < reaches_.size(); ++at) {
    const CodeJudge::Edit& edit = judge.edits()[at];
    if (!edit.impacts) {
      for (const auto read : judge.versions()[edit.version].reads) {
        awaiting[read] = at;
        awaits[read] = true;
      }
    }
    reaches_[at].causes = judge.reached_by(edit);
    if (reaches_[at].causes.empty()) continue;
    questions.push_back({at});
    for (const auto& [read, cause] : reaches_[at].causes) questions.back().reads.push_back(read);
  }
  ask(questions, [&](std::uint32_t group, size_t question) {
    if (reaching_[group] == kNone) reaching_[group] = questions[question].edit;
  });
  const Trails to_awaited(records, awaits);
  for (std::uint32_t group = 0; group < awaited_.size(); ++group) {
    if (to_awaited.end_of(group) != nullptr)
      awaited_[group] = awaiting[to_awaited.index_of_end(group)];
  }
}

void CodeVerdicts::ask(const std::vector<Question>& questions,
                       const std::function<void(std::uint32_t, size_t)>& found) const {
  constexpr size_t kAtOnce = 64;
  for (size_t first = 0; first < questions.size(); first += kAtOnce) {
    std::vector<std::uint64_t> loads(records_.reads.size());
    std::vector<std::uint64_t> uses(records_.reads.size());
    for (size_t at = first; at < std::min(questions.size(), first + kAtOnce); ++at) {
      const std::uint64_t bit = std::uint64_t{1} << (at - first);
      const size_t version = judge_.edits()[questions[at].edit].version;
      for (const auto read : judge_.versions()[version].reads) loads[read] |= bit;
      for (const auto read : questions[at].reads) uses[read] |= bit;
    }
    loads = bits_reached(records_, users_, loads);
    uses = bits_reached(records_, users_, uses);
    for (std::uint32_t group = 0; group < loads.size(); ++group) {
      for (auto both = loads[group] & uses[group]; both != 0; both &= both - 1)
        found(group, first + std::countr_zero(both));
    }
  }
}

const RepoPath& CodeVerdicts::file_of(size_t edit) const {
  return judge_.versions()[judge_.edits()[edit].version].code.file;
}

const Trails& CodeVerdicts::trails_of(size_t edit) const {
  Reach& reach = reaches_[edit];
  if (reach.trails) return *reach.trails;
  std::vector<bool> is_wanted(records_.reads.size());
  for (const auto& [read, cause] : reach.causes) is_wanted[read] = true;
  if (const CodeJudge::Edit& own = judge_.edits()[edit]; !own.impacts) {
    for (const auto read : judge_.versions()[own.version].reads) is_wanted[read] = true;
  }
  return reach.trails.emplace(records_, is_wanted);
}

std::string CodeVerdicts::reason(std::uint32_t group) const {
  if (!is_reached(group)) {
    const bool is_built = judge_.edits()[awaited_[group]].wanted.is_built;
    return is_built ? "it runs code that has yet to be built"
                    : file_of(awaited_[group]) + " changed";
  }
  const size_t edit = reaching_[group];
  const policy::CodeCause* cause = reaches_[edit].causes.at(trails_of(edit).index_of_end(group));
  return fmt::format("{} changed: {}", file_of(edit), cause->change);
}

void CodeVerdicts::add_chain(std::uint32_t group, UnitTrail& trail) const {
  const size_t edit = is_reached(group) ? reaching_[group] : awaited_[group];
  const Trails& trails = trails_of(edit);
  Strings& chain = trail.chain = trails.chain_from(group);
  if (is_reached(group)) {
    const policy::CodeCause* cause = reaches_[edit].causes.at(trails.index_of_end(group));
    const RepoPath file = version_of(*trails.end_of(group)).value_or(CodeVersion()).file;
    if (!cause->user.empty()) chain.push_back(fmt::format("{} in {}", cause->user, file));
    trail.ends_in_code = !cause->part.empty();
    if (trail.ends_in_code) chain.push_back(cause->part);
  }
  chain.push_back(file_of(edit));
}

LoadChecks CodeVerdicts::load_checks(std::vector<const UnitPass*> passes) const {
  std::vector<Question> questions;
  // By question: the file that may not load, and why.
  std::vector<std::pair<const RepoPath*, const policy::CodeCause*>> doubts;
  for (size_t at = 0; at < reaches_.size(); ++at) {
    const auto& impacts = judge_.edits()[at].impacts;
    if (!impacts) continue;
    for (const auto& [version, impact] : *impacts) {
      if (!impact.evaluated) continue;
      questions.push_back({at, judge_.versions()[version].reads});
      doubts.emplace_back(&judge_.versions()[version].code.file, &*impact.evaluated);
    }
  }
  if (questions.empty()) return {};
  std::map<std::uint32_t, std::vector<size_t>> open;
  for (const UnitPass* pass : passes) open[pass->group];
  ask(questions, [&](std::uint32_t group, size_t question) {
    if (const auto own = open.find(group); own != open.end()) own->second.push_back(question);
  });

  // A pass with no doubt of its own has shown that all its files load as they are now.
  std::vector<size_t> undoubted;
  for (const UnitPass* pass : passes) {
    // A test may be skipped just because an import has failed.
    if (!pass->skipped && open.at(pass->group).empty()) undoubted.push_back(pass->group);
  }
  // An edited file, and one that loads beside it. A test that mocks the first shows nothing.
  std::set<std::pair<std::string_view, std::string_view>> shown;
  std::set<std::string_view> edited;
  for (const auto& question : questions) edited.insert(file_of(question.edit));
  for (const auto file : edited) {
    for (const auto other : files_loaded_with(file, undoubted, records_, judge_))
      shown.emplace(file, other);
  }

  std::ranges::stable_sort(
      passes, {}, [](const UnitPass* pass) { return std::pair(pass->skipped, pass->seconds); });
  LoadChecks checks;
  for (const UnitPass* pass : passes) {
    for (const size_t question : open.at(pass->group)) {
      const auto [file, cause] = doubts[question];
      if (!shown.emplace(file_of(questions[question].edit), *file).second) continue;
      checks.files.push_back(*file);
      checks.passes.try_emplace(
          pass, fmt::format("{} changed: {}, and one unit has to show that {} loads",
                            file_of(questions[question].edit), cause->change, *file));
    }
  }
  return checks;
}

}  // namespace testwake::engine
