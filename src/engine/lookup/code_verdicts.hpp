// Which groups of a project's unit records an edit to code reaches.
#pragma once

#include "code_judge.hpp"
#include "trails.hpp"

namespace testwake::engine {

CodeJudge judge_of_code(Outlines& outlines, const UnitRecords& records);

struct LoadChecks {
  // Each with its reason.
  std::map<const UnitPass*, std::string> passes;
  // What those have to load.
  std::vector<RepoPath> files;
};

class CodeVerdicts {
 public:
  // The judge has found its edits. Both must outlive this.
  CodeVerdicts(const UnitRecords& records, const CodeJudge& judge);

  bool holds(std::uint32_t group) const { return !is_reached(group) && awaited_[group] == kNone; }
  // If it neither holds nor is reached, a new outline has yet to tell.
  bool is_reached(std::uint32_t group) const { return reaching_[group] != kNone; }
  // For a group that does not hold: "src/a.py changed: the function tax was edited".
  std::string reason(std::uint32_t group) const;
  // The way from such a group to the edit, with that file last.
  void add_chain(std::uint32_t group, UnitTrail& trail) const;
  // Of passes that hold, the quickest that have to run to show that edited files still load.
  LoadChecks load_checks(std::vector<const UnitPass*> passes) const;

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  struct Reach {
    std::map<std::uint32_t, const policy::CodeCause*> causes;
    // Made when first asked for.
    std::optional<Trails> trails;
  };

  // An edit, and the reads of which a group has to reach one as well.
  struct Question {
    size_t edit;
    std::vector<std::uint32_t> reads;
  };

  // Calls `found` for each group and each question that it answers with yes, as an index.
  void ask(const std::vector<Question>& questions,
           const std::function<void(std::uint32_t group, size_t question)>& found) const;
  const Trails& trails_of(size_t edit) const;
  const RepoPath& file_of(size_t edit) const;

  const UnitRecords& records_;
  const CodeJudge& judge_;
  GroupUsers users_;
  // By edit.
  mutable std::vector<Reach> reaches_;
  // By group: an edit.
  std::vector<std::uint32_t> reaching_;
  std::vector<std::uint32_t> awaited_;
};

}  // namespace testwake::engine
